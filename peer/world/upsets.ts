// Whether anything that a node's user was told has ceased to hold, now that its world has been replaced.
import { idOf, type Upset } from '../../protocol/world.js'
import { isNews, type Known, lossOf } from './meeting.js'
import { continues } from './rules/identity.js'
import { hasRun, receiptsOf } from './rules/receipts.js'

/** One that the world records, or that this node has found by comparing the two. */
type Finding = Omit<Upset, 'id'>

const REORDERED = 'the room ran some of these entries too, in another order'

/** `brought` is the node's save, whose acts its user was told of before. `hasJoined`: it has followed this room's log. */
export function upsetsOf(
  before: Known,
  after: Known,
  brought: Known | undefined,
  hasJoined: boolean,
): Finding[] {
  const hadWorld = before.head.id !== ''
  const heard = [before, brought ?? before].map(receiptsOf)
  const upsets = after.head.upsets.filter(({ id, witness, lost }) => {
    if (before.head.upsets.some((known) => known.id === id)) return false
    if (!witness) return hadWorld || hasJoined
    const [from, serial] = witness
    return heard.some((known) => hasRun(known, { from, serial })) && (hadWorld || lost.length > 0)
  })
  if (hadWorld && !continues(after.head, before.head.id))
    return [...upsets, { reason: 'the room went on in another world', lost: [] }]
  return [...upsets, ...reorderings(before, after, upsets)]
}

/** Two branches can both run one request, which is then not replayed. Its place and its result may still differ. */
function reorderings(before: Known, after: Known, known: readonly Upset[]): Finding[] {
  const [told, now] = [new Map(before.journal), new Map(after.journal)]
  const receipts = receiptsOf(before)
  const shared = [...told.values()].filter((act) => isNews(act) && now.has(idOf(act)))
  const order = after.journal.filter(([id, act]) => isNews(act) && (told.has(id) || !hasRun(receipts, act)))
  if (shared.every((act, index) => idOf(act) === order[index]?.[0])) return []
  const listed = new Set(known.flatMap(({ lost }) => lost.map(({ key }) => key)))
  const refused = shared.filter((act) => now.get(idOf(act))?.operation.op === 'pass')
  return [{ reason: REORDERED, lost: refused.flatMap(lossOf).filter(({ key }) => !listed.has(key)) }]
}
