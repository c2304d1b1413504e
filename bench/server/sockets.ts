// One server's memory with 5,000 sockets in 500 rooms, and with a tenth of that.
import { cleanUp } from '../../e2e/testing/cleanup.js'
import { type Client, member } from '../../signaling/testing/client.js'
import { readMetricOf } from '../../signaling/testing/metrics.js'
import { launch, observe, residentMb } from './measure.js'

const ROOM_SIZE = 10
const ROOMS_AT_ONCE = 10
/** Three rounds of socket.io's pings. */
const HOLD_S = 30
const DESCRIPTION = 'x'.repeat(1000)

/** Each node joins, gains its vote and sends every peer a signal as large as a session description. */
async function fillRoom(url: string, room: string): Promise<Client[]> {
  const nodes: Client[] = []
  while (nodes.length < ROOM_SIZE) {
    const node = await member(url, { room })
    await node.vote()
    nodes.push(node)
  }
  for (const node of nodes) {
    const peers = nodes.filter((peer) => peer !== node)
    for (const peer of peers) node.send({ type: 'signal', to: peer.id, attempt: 0, data: DESCRIPTION })
  }
  await Promise.all(nodes.map((node) => node.sync()))
  return nodes
}

async function measure(roomCount: number): Promise<object> {
  // Every socket comes from this one address.
  const server = await launch(['--max-connections', '10000', '--max-connect-rate', '10000'])
  const emptyMb = await residentMb(server)
  let peakMb = emptyMb
  const nodes: Client[] = []
  const startMs = performance.now()
  for (let first = 0; first < roomCount; first += ROOMS_AT_ONCE) {
    const batch = Array.from({ length: ROOMS_AT_ONCE }, (_, index) =>
      fillRoom(server.url, `${first + index}`),
    )
    nodes.push(...(await Promise.all(batch)).flat())
    peakMb = Math.max(peakMb, await residentMb(server))
  }
  const fillS = Number(((performance.now() - startMs) / 1000).toFixed(1))
  const holding = await observe(server, nodes[0] as Client, HOLD_S)
  const heldMb = await residentMb(server)
  return {
    sockets: await readMetricOf(server, 'reckon_nodes'),
    rooms: await readMetricOf(server, 'reckon_rooms'),
    'fill s': fillS,
    'empty MB': emptyMb,
    'peak MB': Math.max(peakMb, heldMb),
    'held MB': heldMb,
    ...holding,
  }
}

const rows: object[] = []
for (const roomCount of [50, 500]) rows.push(await measure(roomCount).finally(cleanUp))
console.table(rows)
