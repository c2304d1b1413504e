// Who should own bodies that touch. Every node applies the same rule to much the same picture and asks only
// for what falls to itself, so two nodes seldom want the same body, and none wants back what it just lost.

/** What the rule knows of a body. */
export interface Contender {
  readonly ownerId: string
  readonly isAvatar: boolean
  /** A player is moving or holding it. */
  readonly isDriven: boolean
  readonly isThrown: boolean
}

/**
 * A push takes bodies up to this many contacts away. What lies beyond yields slowly enough for its owner to simulate,
 * and a body is drawn worst while it changes hands.
 */
const PUSH_REACH = 2

type Neighbours<Body> = (body: Body) => readonly Body[]

/** The bodies that `nodeId` should ask for, among all that touch `seeds` directly or through others. */
export function bodiesToTake<Body extends Contender>(
  seeds: Iterable<Body>,
  touching: Neighbours<Body>,
  nodeId: string,
): Body[] {
  const contacts = new Map<Body, readonly Body[]>()
  const taken: Body[] = []
  for (const seed of seeds) {
    if (contacts.has(seed)) continue
    const pile = new Set([seed])
    for (const body of pile) {
      contacts.set(body, touching(body))
      for (const other of contacts.get(body) ?? []) pile.add(other)
    }
    const owners = ownersOf([...pile], (body) => contacts.get(body) ?? [])
    for (const [body, ownerId] of owners) if (ownerId === nodeId && body.ownerId !== nodeId) taken.push(body)
  }
  return taken
}

function ownersOf<Body extends Contender>(pile: Body[], touching: Neighbours<Body>): Map<Body, string> {
  const driven = pile.filter((body) => body.isDriven)
  if (driven.length > 0) return spreadFrom(driven, touching, PUSH_REACH)
  const thrown = pile.filter((body) => body.isThrown)
  if (thrown.length > 0) return spreadFrom(thrown, touching, PUSH_REACH)
  // Bodies that lean on each other come to rest only if one node simulates them all. Nodes may disagree on
  // what touches, and so on who has most of a pile, but not on whose id is lowest.
  const loose = pile.filter((body) => !body.isAvatar)
  const [lowestId] = loose.map((body) => body.ownerId).sort()
  const firstOwned = loose.filter((body) => body.ownerId === lowestId)
  return spreadFrom(firstOwned, touching, Infinity)
}

/** Gives each body to the owner of the source that is the fewest contacts away. In a tie it stays. */
function spreadFrom<Body extends Contender>(
  sources: Body[],
  touching: Neighbours<Body>,
  reach: number,
): Map<Body, string> {
  const owners = new Map<Body, string>()
  let front = new Map(sources.map((source) => [source, source.ownerId]))
  for (let contacts = 0; front.size > 0 && contacts <= reach; contacts++) {
    for (const [body, ownerId] of front) owners.set(body, ownerId)
    const next = new Map<Body, string>()
    for (const [body, ownerId] of front) {
      for (const other of touching(body)) {
        if (owners.has(other) || other.isAvatar) continue
        const rival = next.get(other)
        const wins =
          rival === undefined || ownerId === other.ownerId || (rival !== other.ownerId && ownerId < rival)
        if (wins) next.set(other, ownerId)
      }
    }
    front = next
  }
  return owners
}
