import { Command, InvalidArgumentError, Option } from 'commander'
import { FASTEST, MAX_ID_NUMBER, SLOWEST } from '../dis/gateway/options.js'
import { RADIANS_PER_DEGREE } from '../dis/geodesy.js'
import type { Gateway, GatewaySkipReason, GatewayStats, Geodetic } from '../dis/index.js'
import { runBridge } from '../dis/io/bridge.js'
import { type Address, formatAddress } from '../dis/io/udp.js'
import { parseEntityType } from '../dis/notation.js'
import { MAX_CHANNELS } from '../protocol/limits.js'
import { integerParser, parseNumber, parsePort, parsePositiveNumber } from './arguments.js'

const DIS_PORT = 3000
const STATUS_INTERVAL_MS = 10_000

interface DisFlags {
  url: string
  room: string
  password?: string
  token?: string
  host: string
  port?: number
  send?: Address
  interface?: string
  ttl?: number
  play?: string
  speed?: number
  loop?: boolean
  exercise?: number
  origin?: Geodetic
  maxEntities?: number
  timeout?: number
  site?: number
  application?: number
  disVersion?: number
  entityType?: string
  threshold?: number
  angleThreshold: number
  heartbeat: number
}

/** What to do about each kind of skipped PDU. Each is said once. */
const ADVICE: Partial<Record<GatewaySkipReason, (detail: string | undefined) => string>> = {
  'other-exercise': (id) => `Skipping PDUs of exercise ${id}. To bridge that one, pass --exercise ${id}.`,
  'other-version': () => 'Skipping PDUs older than DIS 5.',
  'too-many-parts': (id) => `Skipping the articulated parts of ${id} past its first ${MAX_CHANNELS}.`,
  'too-many-entities': (id) => `Skipping ${id} and other new entities: see --max-entities.`,
}

export function disCommand(): Command {
  const parseIdNumber = integerParser(1, MAX_ID_NUMBER)
  return new Command('dis')
    .description('bridge IEEE 1278.1 (DIS) traffic and a room, or play a capture into one')
    .option('--url <url>', 'the signaling server', 'http://127.0.0.1:8080')
    .option('--room <name>', 'the room to join', 'arena')
    .addOption(new Option('--password <text>', "the room's password").env('RECKON_PASSWORD'))
    .addOption(new Option('--token <text>', "for the server's authorize hook").env('RECKON_TOKEN'))
    .option('--host <address>', 'where to listen: 0.0.0.0 for broadcasts, or a multicast group', '127.0.0.1')
    .option('--port <number>', `the UDP port (default: ${DIS_PORT}; with --play, every port)`, parsePort)
    .option('--send <host:port>', "where to send the room's entities (default: nowhere)", parseAddress)
    .option('--interface <address>', "this machine's address on the exercise's network, to use no other")
    .option('--ttl <hops>', 'for multicast: how far what is sent may go (default: 1)', integerParser(0, 255))
    .addOption(
      new Option('--play <file>', 'play a pcap or pcapng file instead of listening').conflicts('host'),
    )
    .option('--speed <factor>', 'with --play: from 0.01 to 100 times real time (default: 1)', parseSpeed)
    .option('--loop', 'with --play: start again at the end')
    .option('--exercise <id>', "the exercise (default: 1, or a capture's first)", integerParser(0, 255))
    .option('--origin <lat,lon[,height]>', "the room's origin (default: the first DIS entity)", parseOrigin)
    .option('--max-entities <count>', 'the most DIS entities to hold (default: 1000)', parseIdNumber)
    .option(
      '--timeout <seconds>',
      'remove a DIS entity after this silence (default: 12 to 144, by kind)',
      parsePositiveNumber,
    )
    .option('--site <number>', 'the site number to send (default: 1)', parseIdNumber)
    .option('--application <number>', 'the application number to send (default: random)', parseIdNumber)
    .option('--dis-version <5|6|7>', 'the version to send (default: 7)', integerParser(5, 7))
    .option('--entity-type <type>', 'the type to send (default: 1:1:0:0:0:0:0)', checkEntityType)
    .option(
      '--threshold <metres>',
      'the position error that sends a DIS PDU (default: 1)',
      parsePositiveNumber,
    )
    .option('--angle-threshold <degrees>', 'the angle error that sends a DIS PDU', parsePositiveNumber, 3)
    .option('--heartbeat <seconds>', "the longest time between an entity's DIS PDUs", parsePositiveNumber, 5)
    .action(bridge)
}

async function bridge(flags: DisFlags): Promise<void> {
  if (!flags.play && (flags.speed !== undefined || flags.loop)) {
    throw new Error('--speed and --loop are for captures: add --play FILE')
  }
  const stop = new AbortController()
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stop.abort())
  const warnOnce = createWarner()
  let printStatus = (): void => {}
  const statusTimer = setInterval(() => printStatus(), STATUS_INTERVAL_MS)

  await runBridge({
    join: {
      url: flags.url,
      room: flags.room,
      password: flags.password,
      token: flags.token,
      name: 'DIS gateway',
      telemetry: true,
    },
    gateway: {
      exerciseId: flags.exercise,
      origin: flags.origin,
      speed: flags.speed,
      maxEntities: flags.maxEntities,
      timeoutMs: flags.timeout && flags.timeout * 1000,
      site: flags.site,
      application: flags.application,
      protocolVersion: flags.disVersion,
      entityType: flags.entityType,
      threshold: flags.threshold,
      angleThreshold: flags.angleThreshold * RADIANS_PER_DEGREE,
      heartbeatMs: flags.heartbeat * 1000,
      onSkip: (reason, detail) => warnOnce(reason, ADVICE[reason]?.(detail)),
    },
    source: flags.play
      ? { path: flags.play, port: flags.port, loop: flags.loop ?? false }
      : { host: flags.host, port: flags.port ?? DIS_PORT },
    sendTo: flags.send,
    multicast: { interface: flags.interface, ttl: flags.ttl },
    signal: stop.signal,
    onError: (error) => warnOnce(error.message, error.message),
    onReady: (gateway, listening) => {
      console.log(describeBridge(flags, gateway, listening))
      printStatus = () => {
        warnOnce('origin', describeOrigin(gateway), console.log)
        console.log(describeStats(gateway.stats()))
      }
    },
  }).finally(() => clearInterval(statusTimer))
  printStatus()
}

function createWarner(): (topic: string, text: string | undefined, print?: (text: string) => void) => void {
  const maxTopics = 100
  const told = new Set<string>()
  return (topic, text, print = console.error) => {
    if (text === undefined || told.has(topic) || told.size >= maxTopics) return
    told.add(topic)
    print(text)
  }
}

function describeBridge(flags: DisFlags, { settings }: Gateway, listening: Address | undefined): string {
  const source = listening ? `Listening on UDP ${formatAddress(listening)}` : `Playing ${flags.play}`
  const lines = [
    `${source}: exercise ${settings.exerciseId} goes into the room "${flags.room}" at ${flags.url}`,
  ]
  if (flags.send) {
    const wait = flags.origin ? '' : ', once a DIS entity or --origin has given the room a place on Earth'
    lines.push(`Sending to ${formatAddress(flags.send)} as ${settings.site}:${settings.application}${wait}`)
  } else if (listening) {
    lines.push("Sending nothing: --send HOST:PORT sends the room's entities to DIS")
  }
  return lines.join('\n')
}

function describeOrigin({ frame }: Gateway): string | undefined {
  if (!frame) return undefined
  const { latitudeDeg, longitudeDeg, heightM } = frame.origin
  return `Origin: ${latitudeDeg.toFixed(7)},${longitudeDeg.toFixed(7)},${heightM.toFixed(2)}`
}

function describeStats(stats: GatewayStats): string {
  const skipped = Object.entries(stats.skipped).map(([reason, count]) => `${count} ${reason}`)
  return [
    `In: ${stats.receivedPdus} PDUs, ${stats.importedEntities} entities now.`,
    `Out: ${stats.sentPdus} PDUs, ${stats.exportedEntities} entities now.`,
    `Skipped: ${skipped.join(', ') || 'none'}.`,
  ].join(' ')
}

function parseAddress(text: string): Address {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:\s]+)):(\d+)$/.exec(text) ?? []
  const host = bracketed ?? plain
  if (!host || !port) throw new InvalidArgumentError('Expected a host and a port, such as 127.0.0.1:3001.')
  return { host, port: integerParser(1, 65_535)(port) }
}

function parseOrigin(text: string): Geodetic {
  const [latitudeDeg = Number.NaN, longitudeDeg = Number.NaN, heightM = 0, ...rest] = text
    .split(',')
    .map(parseNumber)
  if (Math.abs(latitudeDeg) <= 90 && Math.abs(longitudeDeg) <= 180 && rest.length === 0) {
    return { latitudeDeg, longitudeDeg, heightM }
  }
  throw new InvalidArgumentError('Expected latitude and longitude in degrees, then metres: 36.6,-121.9,20.')
}

function parseSpeed(text: string): number {
  const speed = parseNumber(text)
  if (speed >= SLOWEST && speed <= FASTEST) return speed
  throw new InvalidArgumentError(`Expected a number from ${SLOWEST} to ${FASTEST}.`)
}

function checkEntityType(text: string): string {
  if (parseEntityType(text)) return text
  throw new InvalidArgumentError('Expected up to seven numbers, such as 1:2:225:1:3:0:0.')
}
