import { html, type Markup } from './markup.js'

/** Told apart with the common kinds of colour blindness, and legible on light and dark. */
export const COLOURS = {
  blue: '#2f7de1',
  orange: '#e8710a',
  green: '#12a075',
  pink: '#d6569b',
  violet: '#8c6fe6',
  gold: '#b8960c',
  cyan: '#2aaed1',
  grey: '#8793a3',
}

/** One file that loads nothing and runs nothing, which its own policy enforces. */
export function page(title: string, body: Markup): string {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>${title} · reckon-mesh</title>
<style>
:root { color-scheme: light dark; --page: #fff; --card: #f3f5f8; --text: #17202c; --muted: #586576; --line: #e0e5ec }
@media (prefers-color-scheme: dark) {
  :root { --page: #0b111b; --card: #151e2d; --text: #e9eef6; --muted: #9aa8bd; --line: #222e41 }
}
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif }
main { display: grid; grid-template-columns: minmax(0, 1fr); gap: 32px; max-width: 920px; margin: auto; padding: 36px 20px }
h1, h2, p, figure, ul, dl, dd, pre { margin: 0; padding: 0; overflow-wrap: anywhere }
h1 { font-size: 1.6rem; line-height: 1.25 }
h2 { font-size: 1.1rem }
header, section { display: grid; grid-template-columns: minmax(0, 1fr); gap: 10px }
header p, figcaption p, dt, th { color: var(--muted); font-weight: 400 }
pre, .figures div { padding: 10px 14px; border-radius: 8px; background: var(--card) }
pre { white-space: pre-wrap }
.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 10px }
.figures dd { font-size: 1.35rem; font-weight: 600 }
.facts { display: grid; grid-template-columns: auto 1fr; gap: 4px 20px }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(340px, 100%), 1fr)); gap: 24px }
.drawing, .table { overflow-x: auto }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 5px 10px; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap }
th:first-child, td:first-child { padding-left: 0; text-align: left; white-space: normal }
.legend { display: flex; flex-wrap: wrap; gap: 2px 18px; margin: 8px 0 4px; list-style: none; font-size: .9rem }
.legend i { display: inline-block; width: 18px; margin-right: 6px; border-top: 3px solid; vertical-align: middle }
.legend .dashed { border-top: 2px dashed }
.legend .ring { width: 9px; height: 9px; border: 2px solid; border-radius: 50% }
svg { display: block; font-size: 12px }
.grid path { fill: none; stroke: var(--line) }
.grid .base { stroke: var(--muted) }
.grid text { fill: var(--muted); text-anchor: middle }
.grid .end { text-anchor: end }
.series path { fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linejoin: round; stroke-linecap: round }
.series.wide path { stroke-width: 6; opacity: .45 }
.legend .wide { border-top-width: 6px; opacity: .45 }
.series.dashed path { stroke-dasharray: 5 5; stroke-width: 1.4 }
.series circle, .series text { fill: currentColor }
.series text { paint-order: stroke; stroke: var(--page); stroke-width: 3 }
.series.ring circle { fill: transparent; stroke: currentColor; stroke-width: 2.5 }
</style>
</head>
<body><main>
${body}
</main></body>
</html>
`.source
}

export function table(headings: string[], rows: string[][]): Markup {
  const body = rows.map((cells) => html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`)
  return html`<div class="table"><table>
<thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
<tbody>${body}</tbody>
</table></div>`
}
