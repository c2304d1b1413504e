import { eastNorthUp } from '../../dis/geodesy.js'
import { counted, fileError, quote } from './file-error.js'
import { roundTime, usualStep } from './times.js'
import type { TraceEntity, UpAxis } from './trace.js'

/** A longer silence, if it is also well beyond the file's usual step, means that the entity was away. */
const MAX_BRIDGED_GAP_S = 2
const MAX_BRIDGED_STEPS = 5
/** Beyond the Moon, a position is a stand-in for "no value" or has the wrong unit. */
const MAX_COORDINATE_M = 1e9
/** Rounded times make a logger repeat one now and then. More than this share of the rows is another fault. */
const MAX_REPEATED_SHARE = 0.01
/** A row with a repeated time is nearly at the same place if it is within this, or within twice a step beside it. */
const NEAR_M = 0.01
/** Bytes that are not UTF-8 are all read as one character, so names that differ only in those become one name. */
const UNREADABLE = '\uFFFD'
const UNREADABLE_FIX = `${UNREADABLE} stands for letters that could not be read; save the file as UTF-8`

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
  orientation?: [...Triple, w: number]
}

/** How a file's values become seconds, metres and y up. */
export interface Conversion {
  secondsPerUnit: number
  metresPerUnit: Readonly<Triple>
  up: UpAxis
  /** x and y are longitude and latitude, and z is a height. */
  inDegrees?: boolean
}

/** Gathers a file's rows by entity, in any order, and turns them into entities. */
export class Samples {
  private readonly byId = new Map<string, Sample[]>()

  /** `sameTimeFix` is the advice for an entity that is in two places at once. */
  constructor(
    private readonly fileName: string,
    private readonly sameTimeFix = 'remove one of the two rows',
  ) {}

  add(id: string, sample: Sample): void {
    const samples = this.byId.get(id)
    if (samples) samples.push(sample)
    else this.byId.set(id, [sample])
  }

  /** Sorts the rows, and gives the usual time between one entity's rows, in the file's unit. */
  usualStep(): number | undefined {
    const lists = [...this.byId.values()].map((samples) => samples.sort(inOrder))
    return usualStep(lists.map((samples) => samples.map((sample) => sample.time)))
  }

  /** Adds what it had to assume to `assumptions`. */
  toEntities(conversion: Conversion, assumptions: string[]): TraceEntity[] {
    const stepS = (this.usualStep() ?? 0) * conversion.secondsPerUnit
    const maxGapS = Math.max(MAX_BRIDGED_GAP_S, MAX_BRIDGED_STEPS * stepS)
    const [first] = [...this.byId.values()].flatMap((samples) => samples.slice(0, 1)).sort(inOrder)
    if (!first) throw this.nothingMoves()
    const start = first.time
    this.convertToMetres(conversion, first)
    if (conversion.inDegrees)
      assumptions.push('latitude and longitude are WGS 84, measured from the first position')
    const unreadable = [...this.byId.keys()].find((id) => id.includes(UNREADABLE))
    if (unreadable) assumptions.push(`rows named ${quote(unreadable)} are one entity: ${UNREADABLE_FIX}`)

    const stays: TraceEntity[] = []
    let repeats = 0
    for (const [id, samples] of this.byId) {
      let stay: TraceEntity | undefined
      let previous: Sample | undefined
      let previousS = -Infinity
      const repeatsBefore = repeats
      for (const [index, sample] of samples.entries()) {
        const timeS = roundTime((sample.time - start) * conversion.secondsPerUnit)
        if (previous) this.checkOrientations(id, previous, sample)
        if (previous && timeS === previousS) {
          if (distance(previous, sample) === 0) continue
          repeats += 1
          const isRare = repeats - repeatsBefore <= Math.max(1, MAX_REPEATED_SHARE * samples.length)
          if (!isRare || !isNear(samples, index)) throw this.inTwoPlaces(id, previous, sample)
          continue
        }
        if (!stay || timeS - previousS > maxGapS) {
          stay = { id, timesS: [], positions: [], ...(sample.orientation && { orientations: [] }) }
          stays.push(stay)
        }
        append(stay, timeS, sample, conversion.up)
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
    if (repeats > 0)
      assumptions.push(`left out ${counted(repeats, 'row')} with a repeated time, at nearly the same place`)
    if (lone > 0) assumptions.push(`left out ${counted(lone, 'row')} with no other row of that entity near`)
    return entities
  }

  private convertToMetres(
    { metresPerUnit: [scaleX, scaleY, scaleZ], inDegrees }: Conversion,
    origin: Sample,
  ): void {
    const placeOf = ([longitudeDeg, latitudeDeg, height]: Triple) => ({
      latitudeDeg,
      longitudeDeg,
      heightM: height * scaleZ,
    })
    const fromOrigin = eastNorthUp(placeOf(origin.position))
    for (const sample of [...this.byId.values()].flat()) {
      const [x, y, z] = sample.position
      if (inDegrees && (Math.abs(y) > 90 || Math.abs(x) > 360)) {
        const cause = `latitude ${y} and longitude ${x} are not a place; write them in decimal degrees`
        throw fileError(this.fileName, sample.line, cause)
      }
      sample.position = inDegrees
        ? fromOrigin(placeOf(sample.position))
        : [x * scaleX, y * scaleY, z * scaleZ]
      const tooLarge = sample.position.find((value) => !(Math.abs(value) <= MAX_COORDINATE_M))
      if (tooLarge === undefined) continue
      throw fileError(
        this.fileName,
        sample.line,
        `a coordinate of ${tooLarge} m is too large to be a position`,
      )
    }
  }

  private checkOrientations(id: string, earlier: Sample, later: Sample): void {
    if (!earlier.orientation === !later.orientation) return
    const [has, lacks] = earlier.orientation ? [earlier, later] : [later, earlier]
    const cause = `${nameOf(id)} has no orientation here, but has one on line ${has.line}`
    throw fileError(this.fileName, lacks.line, cause)
  }

  private inTwoPlaces(id: string, one: Sample, other: Sample): Error {
    const cause = `${nameOf(id)} is somewhere else at the same time on line ${Math.min(one.line, other.line)}`
    const fix = id.includes(UNREADABLE) ? UNREADABLE_FIX : this.sameTimeFix
    return fileError(this.fileName, Math.max(one.line, other.line), `${cause}; ${fix}`)
  }

  private nothingMoves(): Error {
    const hint = this.byId.size > 1 ? '; if the id column only numbers the rows, pass --columns id=' : ''
    return fileError(this.fileName, undefined, `no entity has positions at two different times${hint}`)
  }
}

/** By place too, so that the order of a file's rows cannot change a result. */
function inOrder({ time, position: a }: Sample, { time: otherTime, position: b }: Sample): number {
  return time - otherTime || a[0] - b[0] || a[1] - b[1] || a[2] - b[2]
}

function distance({ position: a }: Sample, { position: b }: Sample): number {
  return Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2])
}

/** Whether the step to the sample at `index` is no larger than the steps on either side lead one to expect. */
function isNear(samples: Sample[], index: number): boolean {
  const stepTo = (at: number): number => {
    const [from, to] = [samples[at - 1], samples[at]]
    return from && to ? distance(from, to) : 0
  }
  // The steps right beside it are skipped, since one of them is as long as a stray row is far.
  return stepTo(index) <= Math.max(NEAR_M, 2 * stepTo(index - 3), 2 * stepTo(index + 3))
}

function append(stay: TraceEntity, timeS: number, { position, orientation }: Sample, up: UpAxis): void {
  const turn = TO_Y_UP[up]
  stay.timesS.push(timeS)
  // Rounded, so that a file in centimetres gives the very same numbers as one in metres.
  for (const value of turn(...position)) stay.positions.push(Math.round(value * 1e7) / 1e7 + 0)
  if (!orientation) return
  const [qx, qy, qz, qw] = orientation
  stay.orientations?.push(...turn(qx, qy, qz), qw)
}

function nameOf(id: string): string {
  return id === '' ? 'the entity' : `entity ${quote(id)}`
}
