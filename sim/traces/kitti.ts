import { fileError } from './file-error.js'
import { NumberReader } from './numbers.js'
import { unitStatedAbove } from './preamble.js'
import { type Sample, Samples } from './samples.js'
import { forEachRow, type Table } from './table.js'
import { METRES_PER_UNIT, type ReadOptions, type TraceEntity } from './trace.js'

/** The rate of KITTI's cameras; its pose files have no times. */
const KITTI_RATE = 10
const MAX_ROTATION_ERROR = 0.05

type Row = [number, number, number]

/** Reads one 3×4 matrix a row: a rotation, with the position as the fourth column. */
export function readKitti(table: Table, options: ReadOptions, assumptions: string[]): TraceEntity[] {
  const { rate = KITTI_RATE, up = '-y' } = options
  const units = options.units ?? unitStatedAbove(table, METRES_PER_UNIT, 'pass --units') ?? 'm'
  const numbers = new NumberReader(table, options.decimal)
  const samples = new Samples(table.file.name)
  let frame = 0
  forEachRow(table, (cells, line) => {
    const read = (a: number, b: number, c: number): Row => [
      numbers.read(cells, a, line),
      numbers.read(cells, b, line),
      numbers.read(cells, c, line),
    ]
    const rotation: [Row, Row, Row] = [read(0, 1, 2), read(4, 5, 6), read(8, 9, 10)]
    if (!isRotation(...rotation)) {
      const cause = 'twelve numbers that are not a KITTI pose, since they hold no rotation matrix'
      throw fileError(
        table.file.name,
        line,
        `${cause}; any other table needs a header such as t,id,x,y,z, or --columns time=1,x=2,y=3`,
      )
    }
    samples.add('', { line, time: frame++, position: read(3, 7, 11), orientation: toQuaternion(...rotation) })
  })
  numbers.finish()

  assumptions.push(`${rate} frames a second`, `positions are in ${units}`, `${up} is up`)
  const scale = METRES_PER_UNIT[units]
  return samples.toEntities(
    { secondsPerUnit: 1 / rate, metresPerUnit: [scale, scale, scale], up },
    assumptions,
  )
}

/** The first two rows are of unit length, and the third is of unit length and their cross product. */
function isRotation([a, b, c]: Row, [d, e, f]: Row, [g, h, i]: Row): boolean {
  const lengthErrors = [Math.hypot(a, b, c), Math.hypot(d, e, f), Math.hypot(g, h, i)].map((n) => n - 1)
  const crossError = Math.hypot(b * f - c * e - g, c * d - a * f - h, a * e - b * d - i)
  return Math.hypot(...lengthErrors, crossError) < MAX_ROTATION_ERROR
}

/** Each candidate is the quaternion times one of its own parts; the largest part gives the best precision. */
function toQuaternion([a, b, c]: Row, [d, e, f]: Row, [g, h, i]: Row): Sample['orientation'] {
  const candidates = [
    [1 + a - e - i, b + d, c + g, h - f],
    [b + d, 1 - a + e - i, f + h, c - g],
    [c + g, f + h, 1 - a - e + i, d - b],
    [h - f, c - g, d - b, 1 + a + e + i],
  ] as const
  const lengths = candidates.map((candidate) => Math.hypot(...candidate))
  const length = Math.max(...lengths)
  const [x, y, z, w] = candidates[lengths.indexOf(length)] ?? candidates[3]
  return [x / length, y / length, z / length, w / length]
}
