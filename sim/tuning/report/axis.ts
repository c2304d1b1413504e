/** Maps values to a share of a chart's width or height, and says where to put labels. */
export interface Axis {
  share(value: number): number
  ticks: number[]
  format(value: number): string
}

type Format = Axis['format']

/** The least and the greatest. Spreading a long list into `Math.max` would overflow the stack. */
export function rangeOf(values: Iterable<number>): [least: number, most: number] {
  let least = Infinity
  let most = -Infinity
  for (const value of values) {
    if (value < least) least = value
    if (value > most) most = value
  }
  return [least, most]
}

export function linearAxis(least: number, most: number, format: Format): Axis {
  const span = most > least ? most - least : 1
  const step = roundStep(span / 6)
  const first = Math.ceil(least / step)
  const count = Math.floor((least + span) / step) - first + 1
  const ticks = Array.from({ length: count }, (_, index) => (first + index) * step + 0)
  return { share: (value) => (value - least) / span, ticks, format }
}

/** From zero to a little above the greatest value. */
export function axisFromZero(values: Iterable<number>, format: Format): Axis {
  return linearAxis(0, rangeOf(values)[1] * 1.08, format)
}

/** Values below `floor`, such as the error of something that never moves, are drawn at it. */
export function logAxis(values: number[], floor: number, format: Format): Axis {
  const logOf = (value: number): number => Math.log10(Math.max(value, floor))
  const [least, most] = rangeOf(values.map(logOf))
  const margin = Math.max(0.08 * (most - least), (0.8 - (most - least)) / 2)
  const from = least - margin
  const to = most + margin
  const ticks: number[] = []
  for (let decade = Math.floor(from); decade <= to; decade++) {
    for (const digit of to - from > 2.7 ? [1] : [1, 2, 5]) {
      const tick = digit * 10 ** decade
      if (tick >= Math.max(10 ** from, floor) && tick <= 10 ** to) ticks.push(tick)
    }
  }
  return { share: (value) => (logOf(value) - from) / (to - from), ticks, format }
}

/** The next of 1, 2, 5, 10, 20 and so on. */
function roundStep(rough: number): number {
  const decade = 10 ** Math.floor(Math.log10(rough))
  return decade * ([1, 2, 5].find((digit) => digit * decade >= rough) ?? 10)
}
