import { RECORD_BYTES } from './entity-state.js'

// An articulated part is a variable record: a zero, a change counter, the number of the record that it is attached to, its
// type, and a 32-bit value. The type is a class of part plus a metric, by the numbers of SISO-REF-010.

/** One measure of one part, such as a turret's azimuth. */
export interface Articulation {
  /** The name of its channel, such as `turret1.azimuth`. */
  name: string
  type: number
  value: number
}

const AT = { designator: 0, changes: 1, attachedTo: 2, type: 4, value: 8 } as const
const ARTICULATED_PART = 0
/** Each class of part has this many types, of which the low bits are the metric. */
const CLASS_STEP = 32
/** These follow each other from `FIRST_NAMED_CLASS`, ten of each. */
const PARTS = [
  'turret',
  'gun',
  'launcher',
  'defense',
  'radar',
  'secondaryTurret',
  'secondaryGun',
  'secondaryLauncher',
  'secondaryDefense',
  'secondaryRadar',
]
const FIRST_NAMED_CLASS = 4096
const PARTS_OF_A_KIND = 10
/** The odd metrics from 1. The even one after each is its rate. */
const METRICS = ['position', 'extension', 'x', 'y', 'z', 'azimuth', 'elevation', 'rotation']

export function isAngle(name: string): boolean {
  return /\.(azimuth|elevation|rotation)$/.test(name)
}

/** The parts in a PDU's records, each with its rate a second, which is 0 unless a record gives one. */
export function readArticulations(records: readonly number[][]): (Articulation & { rate: number })[] {
  const values = new Map<number, number>()
  for (const record of records) {
    const view = new DataView(Uint8Array.from(record).buffer)
    const value = view.getFloat32(AT.value)
    if (record[AT.designator] === ARTICULATED_PART && Number.isFinite(value))
      values.set(view.getUint32(AT.type), value)
  }
  return [...values].flatMap(([type, value]) => {
    const name = nameOf(type)
    return name ? { name, type, value, rate: values.get(type + 1) ?? 0 } : []
  })
}

/** The channels that are named after parts, in the order of their types. They come from other nodes, so may hold anything. */
export function articulationsOf(channels: Readonly<Record<string, unknown>>): Articulation[] {
  const parts = Object.entries(channels).flatMap(([name, value]) => {
    const type = typeOf(name)
    return type !== undefined && typeof value === 'number' ? { name, type, value } : []
  })
  return parts.sort((a, b) => a.type - b.type)
}

/** `earlier` are the records that were last sent, since each record counts its own changes. */
export function writeArticulations(parts: Articulation[], earlier: readonly number[][] = []): number[][] {
  const before = readArticulations(earlier)
  return parts.map(({ name, type, value }) => {
    const wrapped = Math.fround(isAngle(name) ? wrapAngle(value) : value)
    const index = before.findIndex((part) => part.type === type)
    const changes =
      (earlier[index]?.[AT.changes] ?? 0) + (index >= 0 && before[index]?.value !== wrapped ? 1 : 0)
    // A gun sits on the turret with its number, and everything else on the hull, which is 0.
    const turret = name.replace(/\..*/, '.').replace('gun', 'turret').replace('Gun', 'Turret')
    const attachedTo = name.startsWith(turret)
      ? 0
      : parts.findIndex((part) => part.name.startsWith(turret)) + 1

    const view = new DataView(new ArrayBuffer(RECORD_BYTES))
    view.setUint8(AT.changes, changes % 256)
    view.setUint16(AT.attachedTo, attachedTo)
    view.setUint32(AT.type, type)
    view.setFloat32(AT.value, wrapped)
    return [...new Uint8Array(view.buffer)]
  })
}

/** To the range from −π to π. */
export function wrapAngle(radians: number): number {
  return radians - 2 * Math.PI * Math.round(radians / (2 * Math.PI))
}

/** Undefined for a rate, and for a metric that the standard does not have. */
function nameOf(type: number): string | undefined {
  const partClass = type - (type % CLASS_STEP)
  const metric = METRICS[((type % CLASS_STEP) - 1) / 2]
  const index = (partClass - FIRST_NAMED_CLASS) / CLASS_STEP
  const part = PARTS[Math.floor(index / PARTS_OF_A_KIND)]
  return metric && `${part ? part + ((index % PARTS_OF_A_KIND) + 1) : `part${partClass}`}.${metric}`
}

function typeOf(name: string): number | undefined {
  const [, part = '', number, metric = ''] = /^([a-zA-Z]+)(\d{1,9})\.(\w+)$/.exec(name) ?? []
  const index = PARTS.indexOf(part) * PARTS_OF_A_KIND + Number(number) - 1
  const partClass = part === 'part' ? Number(number) : FIRST_NAMED_CLASS + CLASS_STEP * index
  const type = partClass + 2 * METRICS.indexOf(metric) + 1
  return nameOf(type) === name ? type : undefined
}
