import { readdirSync, readFileSync } from 'node:fs'
import { join, parse } from 'node:path'
import { readTrace } from '../../sim/traces/read-trace.js'
import { type Frames, resample } from '../../sim/traces/resample.js'
import { MOTIONS, synthesize } from './synthetic.js'

export const SETS = ['One entity a node', 'Many entities', 'Hard', 'Noisy'] as const

/** A motion to measure. */
export interface Subject {
  name: string
  set: (typeof SETS)[number]
  frames: Frames
}

/** Other recordings are sorted by how many entities they have. */
const SET_BY_NAME = new Map<string, Subject['set']>([
  ['ball', 'Hard'],
  ['plane', 'Hard'],
  ['quake', 'Hard'],
  ['rocket', 'Noisy'],
  ['football', 'Noisy'],
])
const CROWD = 20

function subject(name: string, frames: Frames): Subject {
  const set = SET_BY_NAME.get(name) ?? (frames.entities.length > 1 ? 'Many entities' : 'One entity a node')
  return { name, set, frames }
}

export function syntheticSubjects(seconds: number): Subject[] {
  const names = Object.keys(MOTIONS) as (keyof typeof MOTIONS)[]
  return [
    ...names.map((name) => subject(name, synthesize(name, 1, seconds))),
    subject(`${CROWD} avatars`, synthesize('avatar', CROWD, seconds)),
    subject(`${CROWD} karts`, synthesize('kart', CROWD, seconds)),
  ]
}

export function recordedSubjects(folder: string, seconds: number): Subject[] {
  const files = readdirSync(folder).filter((file) => /\.(csv|txt|json)$/i.test(file))
  if (files.length === 0) throw new Error(`${folder} holds no .csv, .txt or .json recording`)
  return files.map((file) =>
    subject(parse(file).name, resample(readTrace(readFileSync(join(folder, file)), file), seconds)),
  )
}
