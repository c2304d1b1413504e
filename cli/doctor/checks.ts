import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { joinRoom, type Room } from '../../peer/node.js'
import { signalingUrls } from '../../peer/runtime/server-url.js'
import { isIceUrl, parseIceUrl } from '../../protocol/ice-url.js'
import type { IceServer } from '../../protocol/signaling.js'
import { testRoomBeside } from '../../signaling/identity.js'
import { type Failure, Probe, type Welcome } from './probe.js'
import { whyUnreachable } from './stun.js'

/** A link that has not opened says why after 5 s. This allows for a slow machine as well. */
const LINK_TIMEOUT_MS = 15_000
const LOOPBACK = /^(localhost|127\.[\d.]+|\[?::1\]?)$/

export interface DoctorOptions {
  url: string
  origin?: string
  token?: string
  room?: string
}

/** `warn` is for what works, but not for every player. */
export interface Finding {
  verdict: 'ok' | 'warn' | 'FAIL'
  topic: 'socket' | 'origin' | 'relay' | 'STUN' | 'TURN'
  text: string
}

/** Tries each way in which players reach a deployment. It contacts only the server, and the servers that this one names. */
export async function* examine(options: DoctorOptions): AsyncGenerator<Finding> {
  const { url, token } = options
  const room = testRoomBeside(options.room ?? `doctor-${randomUUID()}`)
  const [endpoint] = signalingUrls(url, undefined) as [URL]
  const origin = options.origin ?? endpoint.origin.replace(/^ws/, 'http')
  const probes: Probe[] = []
  const visit = async (from?: string) => {
    const probe = new Probe(endpoint, from)
    probes.push(probe)
    return { probe, answer: await probe.join(room, token) }
  }

  let welcome: Welcome
  try {
    const first = await visit()
    if (first.answer.type === 'failure')
      return yield { verdict: 'FAIL', topic: 'socket', text: socketAdvice(endpoint, first.answer) }
    welcome = first.answer
    yield { verdict: 'ok', topic: 'socket', text: `joined a room at ${endpoint}` }

    const page = await visit(origin)
    yield checkOrigin(origin, endpoint, page.answer)

    const second = page.answer.type === 'welcome' ? page : await visit()
    if (!welcome.relay)
      yield {
        verdict: 'warn',
        topic: 'relay',
        text: 'it is off (--no-relay), so a pair with no WebRTC route cannot play',
      }
    else if (await second.probe.relaysTo(first.probe, welcome.id))
      yield { verdict: 'ok', topic: 'relay', text: 'a packet crossed the server' }
    else
      yield {
        verdict: 'FAIL',
        topic: 'relay',
        text: 'a packet did not cross the server: if there are several, give all the same --redis',
      }
  } finally {
    for (const probe of probes) probe.close()
  }
  yield* checkIceServers(welcome.iceServers, endpoint, { url, token, room })
}

function socketAdvice(endpoint: URL, { code, message }: Failure): string {
  if (code === 'unauthorized') return `${message}; pass --token, and --room if the token is for one room`
  if (code) return `the server refused: ${message}`
  const causes: [RegExp, string][] = [
    [/ENOTFOUND|EAI_AGAIN/, "check the name, and the domain's DNS record"],
    [/certificate/i, 'serve the full chain of a certificate that is valid for this name'],
    [/EPROTO|SSL/, 'that port does not speak TLS: use http://, or set up TLS'],
    [
      /response: 50\d/,
      'the proxy cannot reach the server: start reckon serve, and check the port that the proxy uses',
    ],
    [/response: 30\d/, 'a WebSocket does not follow redirects: use the address that this one redirects to'],
    [
      /response|hang up/,
      'check the path, and have any proxy strip its prefix and pass on the Upgrade and Connection headers',
    ],
  ]
  const advice =
    causes.find(([cause]) => cause.test(message))?.[1] ??
    'start the server and open its port; with no proxy, it needs --host 0.0.0.0'
  // OpenSSL's own account of an error is a line of codes and source files.
  return `no WebSocket at ${endpoint} (${message.replace(/ \w+:error:.*/s, '')}): ${advice}`
}

function checkOrigin(origin: string, endpoint: URL, answer: Welcome | Failure): Finding {
  if (answer.type === 'failure') return { verdict: 'FAIL', topic: 'origin', text: answer.message }
  const isPlain = !/^(https|wss):$/.test(endpoint.protocol) && !LOOPBACK.test(endpoint.hostname)
  if (isPlain && origin.startsWith('https:')) {
    return {
      verdict: 'FAIL',
      topic: 'origin',
      text: 'browsers keep an https page from a server without TLS: serve it over https',
    }
  }
  return { verdict: 'ok', topic: 'origin', text: `pages from ${origin} may join` }
}

async function* checkIceServers(
  servers: IceServer[],
  endpoint: URL,
  join: DoctorOptions,
): AsyncGenerator<Finding> {
  const urls = servers.flatMap((server) => server.urls)
  const findings = await Promise.all(urls.map((url) => checkIceUrl(url, endpoint)))
  yield* findings
  const turnUrls = urls.filter((url) => url.startsWith('turn'))
  const isUdp = (url: string): boolean => parseIceUrl(url).transport === 'udp'
  if (turnUrls.length === urls.length) {
    yield {
      verdict: 'warn',
      topic: 'STUN',
      text: 'none is named, so few links across the internet are direct: add --stun',
    }
  }
  if (turnUrls.length === 0) {
    return yield {
      verdict: 'warn',
      topic: 'TURN',
      text: 'none is named, so players behind strict routers need the relay: add --turn or --turn-api',
    }
  }
  if (turnUrls.every(isUdp)) {
    yield {
      verdict: 'warn',
      topic: 'TURN',
      text: `networks that block UDP cannot use it: also name ${turnUrls[0]?.split('?')[0]}?transport=tcp`,
    }
  }
  if (!turnUrls.some(isUdp)) {
    return yield {
      verdict: 'warn',
      topic: 'TURN',
      text: 'no URL is for UDP, so Node cannot use it and the credentials were not tried: add one',
    }
  }
  const works = (url: string): boolean =>
    turnUrls.includes(url) && isUdp(url) && findings[urls.indexOf(url)]?.verdict === 'ok'
  const iceServers = servers
    .map((server) => ({ ...server, urls: server.urls.filter(works) }))
    .filter((server) => server.urls.length > 0)
  if (iceServers.length > 0) yield await checkTurnLink(iceServers, join)
}

async function checkIceUrl(url: string, endpoint: URL): Promise<Finding> {
  const topic = url.startsWith('stun') ? 'STUN' : 'TURN'
  if (!isIceUrl(url))
    return { verdict: 'FAIL', topic, text: `${url} turns WebRTC off for some nodes: remove it` }
  const { host, port, transport } = parseIceUrl(url)
  if (LOOPBACK.test(host) && !LOOPBACK.test(endpoint.hostname)) {
    return {
      verdict: 'FAIL',
      topic,
      text: `${url} is each player's own machine: name the server's public address`,
    }
  }
  const reason = await whyUnreachable(url)
  if (!reason) return { verdict: 'ok', topic, text: `${url} answers` }
  const fix = `start it, and open ${transport === 'udp' ? 'UDP' : 'TCP'} port ${port}`
  return { verdict: 'FAIL', topic, text: `${url} does not answer (${reason}): ${fix}` }
}

/** Links two real nodes that may use nothing but TURN. */
async function checkTurnLink(iceServers: IceServer[], join: DoctorOptions): Promise<Finding> {
  const rooms: Room[] = []
  try {
    for (let count = 0; count < 2; count++)
      rooms.push(await joinRoom({ ...join, iceServers, iceTransportPolicy: 'relay' }))
    const peer = () => rooms[0]?.peers.get(rooms[1]?.id ?? '')
    const isSettled = (): boolean =>
      peer()?.link === 'turn' || (peer()?.link !== 'connecting' && !!peer()?.linkReason)
    for (const startMs = performance.now(); !isSettled() && performance.now() - startMs < LINK_TIMEOUT_MS; )
      await sleep(50)
    if (peer()?.link === 'turn') return { verdict: 'ok', topic: 'TURN', text: 'two nodes linked through it' }
    // The server has answered, so if it gave no address it is not unreachable.
    const text = peer()?.linkReason?.includes('gave no address')
      ? "it refused the credentials: make coturn's static-auth-secret and --turn-secret the same, and check both clocks"
      : 'it gave addresses, but nothing crossed: open its relay ports for UDP, and behind NAT set external-ip'
    return { verdict: 'FAIL', topic: 'TURN', text }
  } catch (error) {
    return {
      verdict: 'warn',
      topic: 'TURN',
      text: `the credentials were not tried: ${(error as Error).message}`,
    }
  } finally {
    for (const room of rooms) room.leave()
  }
}
