// A leaver's links cannot be waited for, so all that it has to say goes in one envelope by way of the server.
import { compress, expand } from '../../protocol/compress.js'
import { type Goodbye, goodbyeSchema } from '../../protocol/ledger.js'
import { MalformedError } from '../../protocol/malformed.js'
import { MAX_GOODBYE_BYTES, type NodeId } from '../../protocol/signaling.js'
import { decodeJson, encodeText } from '../../protocol/text.js'
import type { Act, WorldData } from '../../protocol/world.js'
import type { Envelope } from '../mesh/service.js'
import type { WorldContext } from './context.js'

/**
 * What the server holds has a limit. The world is left out of it first, and then the last requests, and the whole
 * follows to the one member that is likeliest to need it.
 */
export function sealGoodbye(
  context: WorldContext,
  acts: Act[],
  world: WorldData | undefined,
  serverRelays: boolean,
): Envelope {
  const { mesh, ledger } = context
  const { arbiter = '', voters = [], members = [] } = mesh.view ?? {}
  const heard = members.filter((node) => ledger.hears(node))
  const receipts = world?.receipts
  const isLast = !voters.some((node) => heard.includes(node))
  for (const node of heard)
    if (node === arbiter || voters.includes(node) || (isLast && !serverRelays))
      ledger.send(node, {
        type: 'goodbye',
        goodbye: { acts, world: isLast && !serverRelays ? world : undefined },
      })
  if (!serverRelays) return { bytes: encode({ acts: [], receipts }) }
  // Many rooms share only motion, and the server need not hold an empty world for them.
  if (!isLast && Object.values(world ?? {}).every((table) => !Array.isArray(table) || table.length === 0))
    return { bytes: encode({ acts }) }

  // Even where others vote: they may be leaving too, just as a node joins that this one has yet to hear of.
  const whole = encode({ acts, world })
  if (whole.length <= MAX_GOODBYE_BYTES) return { bytes: whole }
  let count = acts.length
  let bytes = world ? encode({ acts, world: { ...world, journal: [] } }) : whole
  if (bytes.length > MAX_GOODBYE_BYTES) bytes = encode({ acts, receipts })
  while (bytes.length > MAX_GOODBYE_BYTES && count > 0) {
    count >>= 1
    bytes = encode({ acts: acts.slice(0, count), receipts: count > 0 ? receipts : undefined })
  }
  const players = (nodes: NodeId[]): NodeId[] => nodes.filter((node) => !mesh.players.isSpectator(node))
  const inLine = [arbiter, ...voters].filter((node) => heard.includes(node))
  const to = [...inLine, ...players(heard), ...heard, ...players(members), ...members].find(
    (node) => node !== mesh.id,
  )
  if (to === undefined || !(isLast || count < acts.length)) return { bytes }
  return { bytes, large: { to, bytes: isLast ? whole : encode({ acts }) } }
}

export function openGoodbye(bytes: Uint8Array): Goodbye {
  const parsed = goodbyeSchema.safeParse(decodeJson(expand(bytes)))
  if (!parsed.success) throw new MalformedError('not a goodbye')
  return parsed.data
}

function encode(goodbye: Goodbye): Uint8Array {
  return compress(encodeText(JSON.stringify(goodbye)))
}
