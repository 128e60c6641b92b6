// The kernels that most runs need, as one module. Loading one takes 0.3 ms, and 1.4 ms for each megabyte whether its
// kernels run or not, which is as long as all the work of a small query. So large and rare kernels stay out.
#include "gpu/join.cu"
#include "gpu/lanes.cu"
#include "gpu/loops.cu"
#include "gpu/mailbox.cu"
#include "gpu/merge.cu"
#include "gpu/sort.cu"
#include "gpu/stream_counts.cu"
