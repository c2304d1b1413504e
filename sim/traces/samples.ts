import { counted, fileError, quote } from './file-error.js'
import { roundTime, usualStep } from './times.js'
import type { TraceEntity, UpAxis } from './trace.js'

/** A longer silence, if it is also well beyond the file's usual step, means that the entity was away. */
const MAX_BRIDGED_GAP_S = 2
const MAX_BRIDGED_STEPS = 5
/** Beyond the Moon, a position is a stand-in for "no value" or has the wrong unit. */
const MAX_COORDINATE_M = 1e9

type Triple = [x: number, y: number, z: number]

/** Each is a rotation, so that it serves for the vector part of a quaternion too. */
const TO_Y_UP: Record<UpAxis, (...triple: Triple) => Triple> = {
  y: (x, y, z) => [x, y, z],
  z: (x, y, z) => [x, z, -y],
  x: (x, y, z) => [-y, x, z],
  '-y': (x, y, z) => [x, -y, -z],
  '-z': (x, y, z) => [x, -z, y],
  '-x': (x, y, z) => [y, -x, z],
}

/** One row of a file, in the file's own units and axes. */
export interface Sample {
  line: number
  time: number
  position: Triple
  orientation: [...Triple, w: number] | undefined
}

/** How a file's values become seconds, metres and y up. */
export interface Conversion {
  secondsPerUnit: number
  metresPerUnit: Triple
  up: UpAxis
}

/** Gathers a file's rows by entity, in any order, and turns them into entities. */
export class Samples {
  private readonly byId = new Map<string, Sample[]>()

  constructor(private readonly fileName: string) {}

  add(id: string, sample: Sample): void {
    const samples = this.byId.get(id)
    if (samples) samples.push(sample)
    else this.byId.set(id, [sample])
  }

  /** Sorts the rows, and gives the usual time between one entity's rows, in the file's unit. */
  usualStep(): number | undefined {
    const lists = [...this.byId.values()].map((samples) => samples.sort((a, b) => a.time - b.time))
    return usualStep(lists.map((samples) => samples.map((sample) => sample.time)))
  }

  /** Adds what it had to assume to `assumptions`. */
  toEntities(conversion: Conversion, assumptions: string[]): TraceEntity[] {
    const stepS = (this.usualStep() ?? 0) * conversion.secondsPerUnit
    const maxGapS = Math.max(MAX_BRIDGED_GAP_S, MAX_BRIDGED_STEPS * stepS)
    let start = Infinity
    for (const [first] of this.byId.values()) start = Math.min(start, first?.time ?? Infinity)

    const stays: TraceEntity[] = []
    for (const [id, samples] of this.byId) {
      let stay: TraceEntity | undefined
      let previous: Sample | undefined
      let previousS = -Infinity
      for (const sample of samples) {
        const timeS = roundTime((sample.time - start) * conversion.secondsPerUnit)
        if (previous) this.checkNeighbours(id, previous, sample, timeS === previousS)
        if (timeS === previousS) continue
        if (!stay || timeS - previousS > maxGapS) {
          stay = { id, timesS: [], positions: [], ...(sample.orientation && { orientations: [] }) }
          stays.push(stay)
        }
        this.append(stay, timeS, sample, conversion)
        previous = sample
        previousS = timeS
      }
    }

    const entities = stays.filter((stay) => stay.timesS.length > 1)
    const gaps = stays.length - this.byId.size
    const lone = stays.length - entities.length
    if (entities.length === 0) throw this.nothingMoves()
    if (gaps > 0) {
      assumptions.push(`an entity is away during ${counted(gaps, 'gap')} of over ${roundTime(maxGapS)} s`)
    }
    if (lone > 0) assumptions.push(`left out ${counted(lone, 'row')} with no other row of that entity near`)
    return entities
  }

  private append(stay: TraceEntity, timeS: number, sample: Sample, conversion: Conversion): void {
    const turn = TO_Y_UP[conversion.up]
    const [x, y, z] = sample.position
    const [scaleX, scaleY, scaleZ] = conversion.metresPerUnit
    stay.timesS.push(timeS)
    for (const value of turn(x * scaleX, y * scaleY, z * scaleZ)) {
      if (Math.abs(value) > MAX_COORDINATE_M) {
        throw fileError(
          this.fileName,
          sample.line,
          `a coordinate of ${value} m is too large to be a position`,
        )
      }
      // Rounded, so that a file in centimetres gives the very same numbers as one in metres.
      stay.positions.push(Math.round(value * 1e7) / 1e7 + 0)
    }
    if (!sample.orientation) return
    const [qx, qy, qz, qw] = sample.orientation
    stay.orientations?.push(...turn(qx, qy, qz), qw)
  }

  private checkNeighbours(id: string, earlier: Sample, later: Sample, sameTime: boolean): void {
    const who = id === '' ? 'the entity' : `entity ${quote(id)}`
    if (!earlier.orientation !== !later.orientation) {
      const [has, lacks] = earlier.orientation ? [earlier, later] : [later, earlier]
      throw fileError(
        this.fileName,
        lacks.line,
        `${who} has no orientation here, but has one on line ${has.line}`,
      )
    }
    if (sameTime && later.position.some((value, axis) => value !== earlier.position[axis])) {
      const cause = `${who} is somewhere else at the same time on line ${earlier.line}`
      const fix = 'write times with more digits, or tell entities apart with --columns id=NAME'
      throw fileError(this.fileName, later.line, `${cause}; ${fix}`)
    }
  }

  private nothingMoves(): Error {
    const hint = this.byId.size > 1 ? '; if the id column only numbers the rows, pass --columns id=' : ''
    return fileError(this.fileName, undefined, `no entity has positions at two different times${hint}`)
  }
}
