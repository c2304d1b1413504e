import { eastNorthUp } from '../../dis/geodesy.js'
import { checkPlace } from './degrees.js'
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
/** Among fewer rows than this, even one repeated time is no accident. */
const MIN_ROWS_FOR_A_REPEAT = 20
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

  /** Each entity's rows, in order of time. */
  tracks(): Sample[][] {
    return [...this.byId.values()].map((samples) => samples.sort(inOrder))
  }

  /** The usual time between one entity's rows, in the file's unit. */
  usualStep(): number | undefined {
    return usualStep(this.tracks().map((samples) => samples.map((sample) => sample.time)))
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
    const repeats: Sample[] = []
    const secondsOf = ({ time }: Sample): number => roundTime((time - start) * conversion.secondsPerUnit)
    for (const [id, samples] of this.byId) {
      let stay: TraceEntity | undefined
      let previous: Sample | undefined
      let previousS = -Infinity
      for (const sample of this.oneAtATime(id, samples, secondsOf, repeats)) {
        const timeS = secondsOf(sample)
        if (previous) this.checkOrientations(id, previous, sample)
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
    if (repeats[0])
      assumptions.push(
        `left out ${counted(repeats.length, 'row')} with a repeated time (line ${repeats[0].line})`,
      )
    if (lone > 0) assumptions.push(`left out ${counted(lone, 'row')} with no other row of that entity near`)
    return entities
  }

  /** Of the rows with one time, keeps the one nearest to the path. Those that are elsewhere go to `repeats`. */
  private oneAtATime(
    id: string,
    samples: Sample[],
    secondsOf: (sample: Sample) => number,
    repeats: Sample[],
  ): Sample[] {
    const kept: Sample[] = []
    let allowed =
      samples.length < MIN_ROWS_FOR_A_REPEAT ? 0 : Math.max(1, MAX_REPEATED_SHARE * samples.length)
    for (const [index, sample] of samples.entries()) {
      const rival = kept.at(-1)
      if (!rival || secondsOf(rival) !== secondsOf(sample)) kept.push(sample)
      else if (distance(rival, sample) > 0) {
        if (--allowed < 0) throw this.inTwoPlaces(id, rival, sample)
        const neighbour = kept.at(-2) ?? samples[index + 1] ?? rival
        const isNearer = distance(neighbour, sample) < distance(neighbour, rival)
        if (isNearer) kept[kept.length - 1] = sample
        repeats.push(isNearer ? rival : sample)
      }
    }
    return kept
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
      if (inDegrees) checkPlace(x, y, this.fileName, sample.line)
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
