// The style sheet of the profile.
#pragma once

namespace xlog {

inline constexpr const char* profile_style = R"(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1c2330; --soft: #5d6778; --line: #dde1e8;
  --link: #1d5fc2; --hot: #f0762b; --bad: #b3261e; --badback: #fdeeed }
@media (prefers-color-scheme: dark) { :root { --page: #14171c; --card: #1d2128; --ink: #e4e8ef; --soft: #9aa4b4;
  --line: #333a45; --link: #7fb0ff; --bad: #ff9a91; --badback: #37201f } }
.c0 { color: #2f74d6 } .c1 { color: #e8772e } .c2 { color: #1f9d76 } .c3 { color: #b05ccc } .c4 { color: #c9a115 }
.c5 { color: #d9507a }
* { box-sizing: border-box }
body { margin: 0 auto; padding: 28px 24px 60px; max-width: 1180px; background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, sans-serif }
h1 { margin: 0 0 16px; font-size: 22px; overflow-wrap: anywhere } h1 small { display: block; font-weight: 400 }
h2 { margin: 32px 0 8px; font-size: 17px } h3 { margin: 0; font-size: 14px; overflow-wrap: anywhere }
h2.set { margin-top: 48px; font-size: 20px; border-bottom: 2px solid var(--line) }
a { color: var(--link); text-decoration: none }
small, .hint { color: var(--soft); font-size: 12.5px } .hint { margin: 6px 2px }
pre, code { margin: 0; font: 12.5px/1.45 ui-monospace, Menlo, Consolas, monospace; white-space: pre-wrap;
  overflow-wrap: anywhere; tab-size: 4 }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 8px; padding: 12px 16px; overflow-x: auto }
.failure { margin: 12px 0; background: var(--badback); border-color: var(--bad) } .failure b, .stopped { color: var(--bad) }
.tiles { display: flex; flex-wrap: wrap; gap: 12px; margin-bottom: 12px } .tiles .card { flex: 1 1 150px }
.tiles b { display: block; font-size: 21px; font-weight: 600 }
.phases { display: flex; gap: 2px; height: 14px; margin-top: 4px } .phases i { min-width: 2px; background: currentColor }
.legend { display: flex; flex-wrap: wrap; gap: 2px 20px; margin: 8px 0 0; overflow-wrap: anywhere }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px; background: currentColor }
table { width: 100%; border-collapse: collapse }
th { color: var(--soft); font-size: 12.5px; font-weight: 500; text-align: left }
th, td { padding: 6px 10px; vertical-align: baseline; white-space: nowrap } td { border-top: 1px solid var(--line) }
.source { width: 100%; min-width: 260px } .n { text-align: right; font-variant-numeric: tabular-nums }
tr:target { background: color-mix(in srgb, var(--link) 14%, transparent) }
.bar { display: inline-block; width: 80px; height: 8px; margin-right: 8px; background: var(--line); border-radius: 2px }
.bar i { display: block; height: 100%; background: var(--hot); border-radius: 2px }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(460px, 100%), 1fr)); gap: 12px }
svg text { fill: var(--ink); font: 12px ui-monospace, Menlo, Consolas, monospace; text-anchor: middle }
svg .detail, .plot text { fill: var(--soft); font: 11px system-ui, sans-serif } .plot .end { text-anchor: end }
.graph { display: block; margin: auto } marker path { fill: var(--soft) }
.node { fill: var(--card); stroke: var(--soft) } .node.result { stroke: var(--ink); stroke-width: 2.2 } .heat { fill: var(--hot) }
.edge { fill: none; stroke: var(--soft); stroke-width: 1.2 } .negated { stroke: var(--bad); stroke-dasharray: 5 3 }
.plot { display: block; width: 100%; margin-top: 8px } .grid { stroke: var(--line) }
.plot polyline { fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linejoin: round } .plot circle { fill: currentColor }
)";

}  // namespace xlog
