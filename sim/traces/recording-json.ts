import * as z from 'zod/mini'
import type { RecordedMotion, Recording } from '../../peer/api/recording.js'
import { ChannelValues, scaleAxisOf } from '../../peer/entities/channels.js'
import { PRESET_NAMES } from '../../peer/entities/settings.js'
import { FIGURE_COLUMNS } from '../../peer/recording/csv.js'
import { PDU_PREDICTORS } from '../../protocol/pdu.js'
import { TELEMETRY_CAUSES } from '../../protocol/telemetry.js'
import { fileError, printable, quote } from './file-error.js'
import { WIDTHS } from './recorded-motion.js'
import { lineAt, type TextFile } from './text.js'

const FORMAT: Recording['format'] = 'reckon-mesh-recording'
const VERSION: Recording['version'] = 1

function figures<Name extends string>(names: readonly Name[]): Record<Name, z.ZodMiniNumber<number>> {
  const entries = names.map((name) => [name, z.number().check(z.nonnegative())])
  return Object.fromEntries(entries)
}

/** A list that stops at its first fault. `z.array` would describe every one, which for a damaged file takes gigabytes. */
function list<Item>(item: z.ZodMiniType<Item>): z.ZodMiniType<Item[]> {
  return z.transform((input: unknown, context) => {
    const items: Item[] = []
    if (!Array.isArray(input)) context.issues.push({ code: 'invalid_type', expected: 'array', input })
    for (const [index, value] of Array.isArray(input) ? input.entries() : []) {
      const result = item.safeParse(value, { reportInput: true })
      if (result.success) items.push(result.data)
      else {
        const [issue] = result.error.issues
        context.issues.push({ ...issue, path: [index, ...(issue?.path ?? [])] } as z.core.$ZodRawIssue)
        break
      }
    }
    return items
  })
}

function recordingSchema(): z.ZodMiniType<Recording> {
  const numbers = list(z.number())
  const row = z.object({
    nodeId: z.string(),
    name: z.string(),
    timeMs: z.number(),
    ...figures(FIGURE_COLUMNS),
    durationMs: z.number().check(z.positive()),
    sentPdus: z.object(figures(TELEMETRY_CAUSES)),
  })
  const ride = z.object({
    parentId: z.string(),
    start: z.int(),
    positions: numbers,
    velocities: numbers,
    orientations: numbers,
  })
  const channel = z.object({
    name: z.string(),
    threshold: z.optional(z.number().check(z.positive())),
    timesMs: numbers,
    values: list(z.union([z.number(), z.string(), z.boolean()])),
  })
  const positive = z.number().check(z.positive())
  const settings = z.object({
    timeMs: z.number(),
    threshold: positive,
    angleThreshold: positive,
    predictor: z.literal(['auto', ...PDU_PREDICTORS]),
    heartbeatMs: z.number().check(z.gte(1)),
  })
  const motion = z.object({
    id: z.string(),
    kind: z.string(),
    preset: z.optional(z.enum(PRESET_NAMES)),
    timesMs: numbers,
    positions: numbers,
    velocities: z.optional(numbers),
    orientations: z.optional(numbers),
    teleports: list(z.int()),
    coast: z.optional(z.boolean()),
    rides: z.optional(list(ride)),
    channels: z.optional(list(channel)),
    settings: z.optional(list(settings)),
    endMs: z.number(),
  })
  return z.object({
    format: z.literal(FORMAT),
    version: z.literal(VERSION),
    nodeId: z.string(),
    full: z.boolean(),
    unitsPerMetre: z.optional(z.number().check(z.positive())),
    rows: list(row),
    motion: list(motion),
  })
}

/** A title in square brackets above a table is not JSON, and a recording with a line above it is broken JSON. */
export function looksLikeJson({ text }: TextFile): boolean {
  return /^\s*(\{|\[\s*[{["\]])/.test(text) || text.slice(0, 1000).includes(`"${FORMAT}"`)
}

/** Parses and checks what `JSON.stringify(recorder)` wrote. */
export function parseRecording(file: TextFile): Recording {
  const refuse = (cause: string): Error => fileError(file.name, undefined, cause)
  const json = parseJson(file)
  const { format, version } = Object(json) as Record<string, unknown>
  if (format !== FORMAT) throw refuse(`this JSON is not a recording: its "format" must be "${FORMAT}"`)
  if (typeof version === 'number' && version > VERSION) {
    const cause = `the recording has format version ${version}, and this release reads up to ${VERSION}`
    throw fileError(
      file.name,
      lineAt(file.text, file.text.indexOf('"version"')),
      `${cause}; update reckon-mesh`,
    )
  }

  const result = recordingSchema().safeParse(json, { reportInput: true })
  if (!result.success) throw refuse(describeIssue(result.error.issues[0]))
  for (const [index, motion] of result.data.motion.entries()) {
    const problem = motionProblem(motion) ?? ridesProblem(motion) ?? channelsProblem(motion)
    if (problem) throw refuse(`motion[${index}].${problem}`)
  }
  return result.data
}

function describeIssue(issue: z.core.$ZodIssue | undefined): string {
  const path = z.core.toDotPath(issue?.path ?? [])
  if (issue?.input === undefined) return `${path} is missing`
  const found = describeValue(issue.input)
  const expected = issue.code === 'invalid_type' ? `of type ${issue.expected}` : 'a value that it can have'
  return `${path} is ${found}, which is not ${expected}`
}

function describeValue(value: unknown): string {
  if (typeof value === 'string') return quote(value)
  if (Array.isArray(value)) return 'a list'
  return typeof value === 'object' && value !== null ? 'an object' : String(value)
}

function motionProblem(motion: RecordedMotion): string | undefined {
  const { timesMs } = motion
  if (timesMs.length === 0) return 'timesMs is empty'
  for (const [name, width] of WIDTHS) {
    const needed = timesMs.length * width
    const found = motion[name]?.length ?? needed
    if (found !== needed) return `${name} has ${found} numbers, but ${timesMs.length} times need ${needed}`
  }
  const backward = firstBackward(timesMs)
  if (backward >= 0) return `timesMs[${backward}] is not later than the time before it`
  const stray = motion.teleports.find((index) => index < 0 || index >= timesMs.length)
  return stray === undefined ? undefined : `teleports names sample ${stray}, which does not exist`
}

function ridesProblem({ rides = [], timesMs }: RecordedMotion): string | undefined {
  let end = 0
  for (const [index, { start, positions, velocities, orientations }] of rides.entries()) {
    const count = orientations.length / 4
    if (
      !Number.isInteger(count) ||
      count === 0 ||
      [positions, velocities].some(({ length }) => length !== 3 * count)
    )
      return `rides[${index}] needs a position, a velocity and an orientation for each of one or more samples`
    if (start < end) return `rides[${index}] starts at sample ${start}, before sample ${end}`
    end = start + count
    if (end > timesMs.length) return `rides[${index}] runs to sample ${end - 1}, which does not exist`
  }
  return undefined
}

/** A replay passes them to a room, so they must be what a room takes. */
function channelsProblem({ channels = [] }: RecordedMotion): string | undefined {
  const held = new ChannelValues(undefined)
  for (const [index, { name, timesMs, values }] of channels.entries()) {
    if (values.length !== timesMs.length)
      return `channels[${index}] has ${values.length} values for ${timesMs.length} times`
    const backward = firstBackward(timesMs)
    if (backward >= 0) return `channels[${index}].timesMs[${backward}] is not later than the time before it`
    try {
      for (const value of values) {
        held.check(scaleAxisOf(name) ? { scale: value as number } : { channels: { [name]: value } })
        held.set(name, value)
      }
    } catch (error) {
      return `channels[${index}] cannot be played: ${printable((error as Error).message)}`
    }
  }
  return undefined
}

function firstBackward(timesMs: number[]): number {
  return timesMs.findIndex((timeMs, index) => timeMs <= (timesMs[index - 1] ?? -Infinity))
}

function parseJson({ name, text }: TextFile): unknown {
  try {
    return JSON.parse(text)
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error)
    const end = text.trimEnd().length
    const index = faultIndex(text, message)
    if (/end of (JSON|data)/i.test(message) || (index ?? 0) >= end) {
      throw fileError(name, lineAt(text, end), 'the JSON ends early: the file is cut off')
    }
    const line = index === undefined ? undefined : lineAt(text, index)
    throw fileError(name, line, `broken JSON: ${printable(message.replace(/\s+/g, ' '))}`)
  }
}

/** V8 gives either the position, or the ten characters on each side of it. */
function faultIndex(text: string, message: string): number | undefined {
  const position = /position (\d+)/.exec(message)?.[1]
  if (position) return Number(position)
  const [, ellipsis, excerpt] = /, (\.\.\.)?"(.*)"(?:\.\.\.)? is not valid JSON$/s.exec(message) ?? []
  const start = excerpt ? text.indexOf(excerpt) : -1
  return start < 0 ? undefined : start + (ellipsis ? 10 : 0)
}
