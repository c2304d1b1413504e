import { findProgram } from '../../scripts/programs.js'
import { runProgram, startProgram } from './programs.js'

const ADDRESS = '10.77.0.1'

/** A machine on a LAN of its own, which nothing leaves. Pass it as `network` to start programs on it. */
export interface Network {
  /** The command prefix that runs a program inside. */
  enter: string[]
  /** Not loopback, so browsers treat pages from it as insecure. */
  address: string
  /** Drops this share of UDP packets, from 0 to 1, until called again. */
  dropUdp(share: number): Promise<void>
  /** The IP bytes of all the UDP packets sent so far, by the kernel's count. */
  udpBytes(): Promise<number>
}

/** Makes a Linux network namespace. It needs no root where user namespaces are allowed. */
export async function createNetwork(): Promise<Network> {
  const holder = startProgram('unshare', ['--map-root-user', '--net', 'sh', '-c', 'echo ready; exec cat'])
  await holder.printed(/ready/)
  const target = `--target=${holder.child.pid}`
  const enter = [findProgram('nsenter'), target, '--user', '--net', '--preserve-credentials']
  const run = (name: string, command: string): Promise<string> =>
    runProgram(name, command.split(' '), { network: { enter } })

  // Browsers gather no candidates without an interface that has a default route.
  await run('ip', 'link set lo up')
  await run('ip', 'link add lan type veth peer name router')
  await run('ip', `address add ${ADDRESS}/24 dev lan`)
  await run('ip', 'link set router up')
  await run('ip', 'link set lan up')
  await run('ip', 'route add default via 10.77.0.254')

  await run('nft', 'add table inet test')
  await run('nft', 'add chain inet test sent { type filter hook output priority 0 ; }')
  await run('nft', 'add rule inet test sent oif lo meta l4proto udp counter')
  // On the way in, so that the sender sees no error, as with real loss.
  await run('nft', 'add chain inet test lost { type filter hook input priority 0 ; }')

  return {
    enter,
    address: ADDRESS,
    async dropUdp(share) {
      await run('nft', 'flush chain inet test lost')
      if (share === 0) return
      const chosen = `numgen random mod 1000 <= ${Math.round(share * 1000) - 1}`
      await run('nft', `add rule inet test lost meta l4proto udp ${chosen} drop`)
    },
    async udpBytes() {
      const listing = await run('nft', 'list chain inet test sent')
      return Number(listing.match(/bytes (\d+)/)?.[1])
    },
  }
}
