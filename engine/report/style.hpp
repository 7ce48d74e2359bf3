#pragma once

namespace sinoflow::engine {

inline constexpr char page_style[] = R"(<style>
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #1b2129; --soft: #59636f; --line: #dde1e6;
  --accent: #1f6feb; --good: #1a7f37; --bad: #c4252d; --doubt: #8f5f00; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f1318; --card: #181e25; --ink: #e4e9ef; --soft: #9aa5b1; --line: #303944;
    --accent: #62a5ff; --good: #4cc366; --bad: #ff8078; --doubt: #e0ae3e; }
}
* { box-sizing: border-box; }
body { max-width: 76rem; margin: auto; padding: clamp(.6rem, 2.5vw, 1.5rem); background: var(--page);
  color: var(--ink); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.6rem; }
h2 { margin: 0 0 .7rem; font-size: 1.1rem; }
a { color: var(--accent); }
small, dt, figcaption, footer, header p, .notes, .chart p { color: var(--soft); font-size: .85rem; font-weight: 400; }
header p { margin: .2rem 0 0; }
#status { margin-left: .3rem; padding: .1rem .65rem; border: 1.5px solid; border-radius: 1rem; color: var(--doubt);
  font-size: .85rem; vertical-align: middle; white-space: nowrap; }
#status.completed { color: var(--good); }
#status.failed { color: var(--bad); }
dl { display: flex; flex-wrap: wrap; gap: .5rem 2rem; margin: 1rem 0; }
dd { margin: 0; font-weight: 600; }
main { display: flex; flex-wrap: wrap; gap: 1rem; }
section { flex: 1 1 100%; min-width: 0; padding: 1rem; border: 1px solid var(--line); border-radius: .5rem;
  background: var(--card); }
#ending, #warnings { border-left: 4px solid var(--doubt); }
#ending.failed { border-left-color: var(--bad); }
#ending p { margin: 0; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(15rem, 100%), 1fr)); gap: 1rem; }
figure { margin: 0; }
figcaption { margin-top: .3rem; }
figcaption b { display: block; color: var(--ink); }
.tiles figure:has(img) { max-width: 30rem; }
img { display: block; width: 100%; border-radius: .25rem; }
.unseen { margin: 0; padding: 2.5rem 1rem; border: 1px dashed var(--soft); border-radius: .25rem; color: var(--soft);
  text-align: center; }
#crops { display: flex; flex-wrap: wrap; gap: 0 1rem; }
#crops figure { max-width: min(100%, 384px); margin-top: 1rem; }
#crops img { max-width: 100%; image-rendering: pixelated; }
#histogram { margin-top: 1rem; }
#histogram .chart > svg { height: 7rem; }
.chart p { margin: 0; }
.chart p:last-child { text-align: center; }
.chart > svg { display: block; width: calc(100% - 4.2rem); height: 12rem; margin: 1.3rem 1rem 1.4rem 3.2rem;
  overflow: visible; }
svg text { fill: var(--soft); font-size: 12px; stroke: var(--card); stroke-width: 3; paint-order: stroke; }
line.grid { stroke: var(--line); }
.area { fill: var(--accent); opacity: .18; }
.series { fill: none; stroke: var(--accent); stroke-width: 1.5; stroke-linejoin: round;
  vector-effect: non-scaling-stroke; }
line.mark { stroke: var(--ink); stroke-dasharray: 2 3; }
text.mark { fill: var(--ink); }
line.limit { stroke: var(--bad); stroke-dasharray: 6 4; }
text.limit { fill: var(--bad); }
ul { margin: 0; padding-left: 1.2rem; }
#files ul { display: flex; flex-wrap: wrap; gap: .3rem 1.5rem; padding: 0; list-style: none; }
.notes { margin-top: .5rem; padding: 0; list-style: none; }
table { width: 100%; border-collapse: collapse; }
th { padding: .2rem 0; font-weight: 400; text-align: left; }
td { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.bar { width: 30%; padding: 0 .5rem; }
.bar div { min-width: 1px; height: .7rem; border-radius: 2px; background: var(--accent); }
pre { margin: 0; font: 13px/1.45 ui-monospace, monospace; white-space: pre-wrap; }
footer { margin: 1rem 0; text-align: center; }
@media (min-width: 56rem) {
  #scan, #centre, #memory, #time { flex-basis: 40%; }
  #pipeline pre { columns: 2; }
}
</style>
)";

}  // namespace sinoflow::engine
