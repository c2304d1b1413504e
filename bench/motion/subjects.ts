import { readdirSync, readFileSync } from 'node:fs'
import { join, parse } from 'node:path'
import { readTrace } from '../../sim/traces/read-trace.js'
import { type Frames, resample } from '../../sim/traces/resample.js'
import { MOTIONS, synthesize } from './synthetic.js'

/** The sets on which prediction is compared with the rivals that predict. */
export const PREDICTED_SETS = [
  'One entity a node',
  'Many entities',
  'Hard',
  'Noisy',
  'Avatars and hands',
] as const
/** A pointer's file is in pixels. At this scale they are read as centimetres. */
export const PIXELS_PER_METRE = 100

/** A motion to measure. */
export interface Subject {
  name: string
  /** Pointers and feeds give no sample in most frames, so only their own presets are measured on them. */
  set: (typeof PREDICTED_SETS)[number] | 'Pointers' | 'Feeds'
  /** Whether the `character` preset is measured on it too. */
  isCharacter: boolean
  /** Of its body, for a motion with orientations. */
  radiusM: number
  frames: Frames
}

/** Other recordings are sorted by how many entities they have. */
const SET_BY_NAME = new Map<string, Subject['set']>([
  ['ball', 'Hard'],
  ['plane', 'Hard'],
  ['quake', 'Hard'],
  ['rocket', 'Noisy'],
  ['football', 'Noisy'],
  ['avatar', 'Avatars and hands'],
  ['vr', 'Avatars and hands'],
  ['cursor', 'Pointers'],
  ['gps', 'Feeds'],
])
const CHARACTERS = ['avatar', 'quake', 'vr']
/** Other recordings get the usual one. */
const RADIUS_M_BY_NAME = new Map([
  ['car', 2],
  ['kart', 0.8],
  ['drone', 0.3],
  ['fpv', 0.15],
  ['handheld', 0.15],
  ['vr', 0.15],
])
const USUAL_RADIUS_M = 0.5
const CROWD = 20

function subject(name: string, frames: Frames, set?: Subject['set']): Subject {
  const bySize = frames.entities.length > 1 ? 'Many entities' : 'One entity a node'
  const radiusM = RADIUS_M_BY_NAME.get(name) ?? USUAL_RADIUS_M
  return { name, set: set ?? bySize, isCharacter: CHARACTERS.includes(name), radiusM, frames }
}

export function syntheticSubjects(seconds: number): Subject[] {
  const names = Object.keys(MOTIONS) as (keyof typeof MOTIONS)[]
  return [
    ...names.map((name) => subject(name, synthesize(name, 1, seconds), name === 'ball' ? 'Hard' : undefined)),
    subject(`${CROWD} avatars`, synthesize('avatar', CROWD, seconds)),
    subject(`${CROWD} karts`, synthesize('kart', CROWD, seconds)),
  ]
}

export function recordedSubjects(folder: string, seconds: number): Subject[] {
  const files = readdirSync(folder).filter((file) => /\.(csv|txt|json)$/i.test(file))
  if (files.length === 0) throw new Error(`${folder} holds no .csv, .txt or .json recording`)
  return files.map((file) => {
    const { name } = parse(file)
    const set = SET_BY_NAME.get(name)
    const trace = readTrace(readFileSync(join(folder, file)), file, set === 'Pointers' ? { units: 'cm' } : {})
    return subject(name, resample(trace, seconds), set)
  })
}
