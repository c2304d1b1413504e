import { short, table, whole } from '../../page.js'
import type { Comparison } from '../comparison.js'
import { PREDICTED_SETS } from '../subjects.js'
import { geometricMean, type Point } from '../sweep.js'

/** One table of the page. */
export interface Table {
  caption: string
  /** Whether a motion belongs in it. */
  covers(comparison: Comparison): boolean
  render(comparisons: Comparison[]): string
}

export type Column = [title: string, format: (value: number) => string]

export function times(ratio: number): string {
  if (!(ratio > 0)) return 'not reached'
  return ratio === Infinity ? '∞' : `${ratio.toFixed(ratio < 3 ? 2 : 1)}×`
}

export const cm = (metres: number): string => short(100 * metres)
export const bytesAt = (point: Pick<Point, 'wireBytesPerS' | 'meanErrorM'>): string =>
  `${whole(point.wireBytesPerS)} B/s at ${cm(point.meanErrorM)} cm`
/** A name comes from a file, so it must not be read as Markdown. */
export const nameOf = ({ subject }: Comparison): string => subject.name.replace(/[^\p{L}\p{N} .-]/gu, ' ')
export const isPredicted = ({ subject }: Comparison): boolean =>
  PREDICTED_SETS.some((set) => set === subject.set)

/** A row of figures for each motion, under the geometric means of its set. */
export function tableBySet(
  comparisons: Comparison[],
  columns: Column[],
  measure: (comparison: Comparison) => number[],
): string {
  const row = (label: string, group: number[][]): string[] => [
    label,
    ...columns.map(([, format], index) => format(geometricMean(group.map((figures) => figures[index] ?? 0)))),
  ]
  const rows = PREDICTED_SETS.flatMap((set) => {
    const members = comparisons.filter(({ subject }) => subject.set === set)
    const figures = members.map(measure)
    const own = members.map((member, index) => row(nameOf(member), figures.slice(index, index + 1)))
    return members.length > 1 ? [row(`**${set}**`, figures), ...own] : own
  })
  return table(['Motion', ...columns.map(([title]) => title)], rows)
}
