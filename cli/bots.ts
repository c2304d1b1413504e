import { Command, Option } from 'commander'
import { DEMO_ROOM } from '../bots/index.js'
import { isCsv, MAX_SECONDS, runBots } from '../bots/session.js'
import { MAX_MEMBERS } from '../protocol/signaling.js'
import { integerParser, parsePositiveNumber } from './arguments.js'

interface Flags {
  url: string
  room: string
  count: number
  seconds?: number
  threshold?: number
  password?: string
  token?: string
  record?: string
  recordMotion?: boolean
}

export function botsCommand(): Command {
  return new Command('bots')
    .description('fill a room with moving headless nodes')
    .option('--url <url>', 'the server', 'http://127.0.0.1:8080')
    .option('--room <name>', 'the room to join', DEMO_ROOM)
    .option('--count <n>', 'how many bots', integerParser(1, MAX_MEMBERS), 3)
    .option('--seconds <s>', 'leave after this long (default: at Ctrl-C)', parsePositiveNumber)
    .option('--threshold <metres>', "the bots' position threshold (default: 0.1)", parsePositiveNumber)
    .addOption(new Option('--password <text>', "the room's password").env('RECKON_PASSWORD'))
    .addOption(new Option('--token <text>', "for the server's authorize hook").env('RECKON_TOKEN'))
    .option('--record <file>', "save every node's bandwidth each second, as .csv or .json")
    .option('--record-motion', "also save the first bot's true motion, for `reckon tune`")
    .action(fly)
}

async function fly({ record, ...flags }: Flags): Promise<void> {
  if (flags.recordMotion && (record === undefined || isCsv(record))) {
    throw new Error('--record-motion needs a JSON recording: add --record flight.json')
  }
  if ((flags.seconds ?? 0) > MAX_SECONDS) {
    throw new Error(`--seconds must be at most ${MAX_SECONDS}, got ${flags.seconds}`)
  }
  const interrupt = new AbortController()
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupt.abort())

  const bots = flags.count === 1 ? '1 bot' : `${flags.count} bots`
  const hint = flags.seconds === undefined ? ' Press Ctrl-C to stop.' : ''
  const { seconds, wireBytesPerS, pdusPerS, recorded } = await runBots({
    ...flags,
    recordPath: record,
    signal: interrupt.signal,
    onJoined: () => console.log(`${bots} joined the room "${flags.room}" at ${flags.url}.${hint}`),
  })

  const traffic = `${Math.round(wireBytesPerS)} wire bytes (estimated) and ${pdusPerS.toFixed(1)} PDUs`
  console.log(`Over ${seconds.toFixed(1)} s, each bot sent ${traffic} a second.`)
  if (recorded) console.log(`Saved ${recorded.rows} rows to ${record}.`)
  if (recorded?.full) console.log('The recording reached its limit, so it ends early.')
}
