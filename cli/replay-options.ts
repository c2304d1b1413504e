import { type Command, InvalidArgumentError, Option } from 'commander'
import type { Predictor, Preset, Smoother } from '../peer/api/motion.js'
import { PRESET_NAMES } from '../peer/entities/settings.js'
import { SMOOTHERS } from '../peer/motion/smoothers.js'
import { METRES_PER_UNIT, type ReadOptions, SECONDS_PER_UNIT, UP_AXES } from '../sim/traces/trace.js'
import {
  integerParser,
  parseNonNegativeInteger,
  parseNonNegativeNumber,
  parsePositiveNumber,
} from './arguments.js'

const PREDICTORS = ['auto', 'hold', 'first-order', 'second-order', 'constant-turn', 'decaying-acceleration']
const MAX_NODES = 1000

/** The flags that `reckon replay` and `reckon tune` share. */
export interface ReplayFlags extends ReadOptions {
  nodes: number
  link: string
  clocks?: 'perfect' | 'estimated'
  seed: number
  seconds?: number
  preset?: Preset
  angleThreshold?: number
  predictor?: Predictor
  smoother?: Smoother
  blendMs?: number
  positionsOnly?: boolean
  orientation: boolean
  report?: string
  json?: boolean
}

export function addReplayFlags(command: Command): Command {
  const groups: Record<string, Option[]> = {
    'Conditions:': [
      new Option('--nodes <n>', 'nodes in the room; rates are those of one node to all the others')
        .argParser(integerParser(2, MAX_NODES))
        .default(2),
      new Option(
        '--link <link>',
        'clean, typical or bad; one-way delay and jitter in ms and loss, as 65,15,1%; or a t,rtt_ms file',
      ).default('typical'),
      new Option('--clocks <kind>', 'estimated, as in a real room, unless perfect').choices([
        'estimated',
        'perfect',
      ]),
      new Option('--seed <n>', 'of the link’s losses and jitter')
        .argParser(parseNonNegativeInteger)
        .default(1),
      new Option('--seconds <s>', 'play only this much of the start').argParser(parsePositiveNumber),
      new Option('--positions-only', 'pass no velocity, so that the library estimates it'),
      new Option('--no-orientation', 'leave out the file’s orientations'),
    ],
    'Settings (default: the library’s):': [
      new Option('--preset <name>', 'the kind of motion (default: the recording’s, or else vehicle)').choices(
        PRESET_NAMES,
      ),
      new Option('--angle-threshold <degrees>', 'orientation error that triggers a PDU').argParser(
        parseDegrees,
      ),
      new Option('--predictor <name>', `${PREDICTORS.join(', ')}, or a DIS algorithm from 1 to 9`).argParser(
        parsePredictor,
      ),
      new Option('--smoother <name>', 'how corrections are drawn').choices(Object.keys(SMOOTHERS)),
      new Option('--blend-ms <ms>', 'how long a correction takes').argParser(parseNonNegativeNumber),
    ],
    'What the file does not say:': [
      new Option('--units <unit>', 'of positions').choices(Object.keys(METRES_PER_UNIT)),
      new Option('--time-unit <unit>', 'of times').choices(Object.keys(SECONDS_PER_UNIT)),
      new Option('--up <axis>', 'the up axis').choices(UP_AXES),
      new Option('--rate <hz>', 'frames a second, for a file without times').argParser(parsePositiveNumber),
      new Option('--columns <role=name,…>', 'header names, such as time=clock,id=car,x=east').argParser(
        parseColumns,
      ),
      new Option('--decimal <mark>', 'where 1,234 could be read two ways').choices(['point', 'comma']),
    ],
    'Output:': [
      new Option('-o, --report <file>', 'also write a self-contained HTML page'),
      new Option('--json', 'print only JSON'),
    ],
  }
  command.argument(
    '<file>',
    'a recording, a CSV of positions, a GPX track, or a TUM, EuRoC or KITTI pose file',
  )
  for (const [heading, options] of Object.entries(groups)) {
    for (const option of options) command.addOption(option.helpGroup(heading))
  }
  return command
}

/** `30000`, `30k` and `30 kB/s` are the same. A small b would mean bits. */
export function parseByteRate(text: string): number {
  const [, number, prefix = ''] = /^([\d.]+(?:e\d+)?) ?([kKM]?)(?:B|B\/s)?$/.exec(text.trim()) ?? []
  const value = Number(number) * (prefix === '' ? 1 : prefix === 'M' ? 1e6 : 1e3)
  if (value > 0 && Number.isFinite(value)) return value
  throw new InvalidArgumentError('Expected bytes a second, such as 30000 or 30kB.')
}

/** To radians, short enough to paste. */
function parseDegrees(text: string): number {
  return Number(((parsePositiveNumber(text) * Math.PI) / 180).toPrecision(4))
}

function parsePredictor(text: string): Predictor {
  if (/^[1-9]$/.test(text)) return Number(text) as Predictor
  if (PREDICTORS.includes(text)) return text as Predictor
  throw new InvalidArgumentError(`Expected one of ${PREDICTORS.join(', ')}, or a number from 1 to 9.`)
}

function parseColumns(text: string, earlier: ReadOptions['columns']): ReadOptions['columns'] {
  const pairs = text.split(',').map((pair) => /^\s*(\w+)\s*=(.*)$/.exec(pair)?.slice(1, 3))
  if (pairs.includes(undefined)) throw new InvalidArgumentError('Expected role=name, such as id=car.')
  return { ...earlier, ...Object.fromEntries(pairs as string[][]) }
}
