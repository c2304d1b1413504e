import { Color } from 'three'

const parsed = new Map<string, Color>()

/** A CSS colour for three.js, parsed once. The demo uses a few hundred at most. */
export function colourOf(css: string): Color {
  const colour = parsed.get(css) ?? new Color(css)
  parsed.set(css, colour)
  return colour
}
