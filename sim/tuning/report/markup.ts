import { printable } from '../../traces/file-error.js'

/** HTML or SVG that is safe to put in a page. Only `html` makes it, so plain text can never pass for it. */
class Markup {
  constructor(readonly source: string) {}
}

export type { Markup }

type Part = Markup | string | number | undefined | readonly Part[]

/** A template in which every value that is not itself markup is escaped. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(strings.map((text, index) => text + render(parts[index])).join(''))
}

function render(part: Part): string {
  if (part === undefined) return ''
  if (part instanceof Markup) return part.source
  if (typeof part === 'object') return part.map(render).join('')
  return printable(String(part)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
}
