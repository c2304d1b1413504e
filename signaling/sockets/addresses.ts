import { BlockList, isIP, isIPv6 } from 'node:net'
import type { Refusal } from '../../protocol/signaling.js'
import type { Limits } from '../limits.js'

const CONNECT_WINDOW_S = 10
/** Sockets let in past a limit only to be told of it: a browser cannot read why an upgrade failed. */
const EXPLAINED_REFUSALS = 64

export class TrustedProxies {
  private readonly ranges = new BlockList()
  private readonly trustsUnixSocket: boolean

  constructor(
    ranges: string[] = [],
    private readonly isOnUnixSocket = () => false,
  ) {
    this.trustsUnixSocket = ranges.includes('unix')
    for (const range of ranges) {
      if (range === 'unix') continue
      const [, address = '', bits] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? []
      const width = isIPv6(address) ? 128 : 32
      if (!isIP(address) || Number(bits ?? width) > width) {
        throw new TypeError(
          `a trusted proxy must be an IP address or a range like 10.0.0.0/8, or unix, got "${range}"`,
        )
      }
      this.ranges.addSubnet(address, Number(bits ?? width), familyOf(address))
    }
  }

  /** Each proxy appends its own client, so the list is true from the right up to the first stranger. */
  clientAddress(remoteAddress = '', forwardedFor: string | string[] = ''): string {
    const hops = String(forwardedFor).split(',')
    let address = unmapped(remoteAddress)
    while (this.trusts(address)) {
      const earlier = unmapped(withoutPort(hops.pop()?.trim() ?? ''))
      if (!isIP(earlier)) break
      address = earlier
    }
    return address
  }

  /** A Unix socket has no address, but neither has a TCP socket that has closed. */
  private trusts(address: string): boolean {
    return address === ''
      ? this.trustsUnixSocket && this.isOnUnixSocket()
      : this.ranges.check(address, familyOf(address))
  }
}

/** Counts each address's sockets, open and recently opened. */
export class AddressQuotas {
  private readonly open = new Map<string, number>()
  private readonly recent = new Map<string, number>()
  private windowEndMs = 0

  constructor(private readonly limits: Pick<Limits, 'connectionsPerAddress' | 'connectsPerAddressPerS'>) {}

  /** So far over a limit that a further socket is not worth an explanation. */
  isSwamped(address: string, nowMs: number): boolean {
    return this.excess(subscriberOf(address), nowMs, EXPLAINED_REFUSALS) !== undefined
  }

  /** Counts the socket even if it is to be refused, so every call needs its `release`. */
  acquire(address: string, nowMs: number): Refusal | undefined {
    const key = subscriberOf(address)
    const refusal = this.excess(key, nowMs, 0)
    this.open.set(key, (this.open.get(key) ?? 0) + 1)
    this.recent.set(key, (this.recent.get(key) ?? 0) + 1)
    return refusal
  }

  release(address: string): void {
    const key = subscriberOf(address)
    const remaining = (this.open.get(key) ?? 0) - 1
    if (remaining > 0) this.open.set(key, remaining)
    else this.open.delete(key)
  }

  private excess(key: string, nowMs: number, slack: number): Refusal | undefined {
    const { connectionsPerAddress, connectsPerAddressPerS } = this.limits
    if (nowMs >= this.windowEndMs) {
      this.recent.clear()
      this.windowEndMs = nowMs + CONNECT_WINDOW_S * 1000
    }
    if ((this.open.get(key) ?? 0) >= connectionsPerAddress + slack) {
      const message = `this server allows ${connectionsPerAddress} connections from one address: close some`
      return { code: 'too-many-connections', message }
    }
    if ((this.recent.get(key) ?? 0) >= connectsPerAddressPerS * CONNECT_WINDOW_S + slack) {
      const limit = `this server allows ${connectsPerAddressPerS} new connections a second from one address`
      return { code: 'rate-limited', message: `${limit}: try again in ${CONNECT_WINDOW_S} s` }
    }
    return undefined
  }
}

/** An IPv6 subscriber has a whole /64 to pick addresses from. */
export function subscriberOf(address: string): string {
  if (!isIPv6(address)) return address
  const [head = [], tail = []] = address.split('::').map((half) => (half === '' ? [] : half.split(':')))
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail]
  const network = groups.slice(0, 4).map((group) => Number.parseInt(group, 16))
  return network.join(':')
}

/** Azure's Application Gateway and IIS write `203.0.113.9:51234` and `[2001:db8::1]:51234`. */
function withoutPort(hop: string): string {
  return hop.replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2')
}

function unmapped(address: string): string {
  return address.replace(/^::ffff:(?=\d+\.)/i, '')
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIPv6(address) ? 'ipv6' : 'ipv4'
}
