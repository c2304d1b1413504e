/** Amber always means the threshold, so no node wears it. */
export const THRESHOLD_COLOUR = '#ffc24b'
export const MUTED_COLOUR = '#9aa8bd'
export const LINE_COLOUR = '#263347'

export const NODE_COLOURS: readonly string[] = [
  '#5cc8ff',
  '#ff7eb0',
  '#6fe3a1',
  '#b79bff',
  '#ff9466',
  '#4de0d9',
  '#cde86b',
  '#7d95ff',
]

/** A quieter colour that every node derives alike from an id. */
export function colourFromId(id: string): string {
  let hash = 0
  for (const character of id) hash = (hash * 131 + character.charCodeAt(0)) % 9973
  return `hsl(${90 + (hash % 270)}, 50%, 72%)`
}
