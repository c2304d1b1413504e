import type { EntityStory, Outage, Player, Run } from '../run.js'

/** What clocks may differ by, and more than the server's word of a return takes to arrive. */
const MARGIN_MS = 300

/**
 * An entity with `keepForMs` that nobody gave away or despawned ends with its player, unless that player stayed away for
 * longer. If the player is not back, it is gone, or passes on if it is also persistent.
 */
export function* keptForPlayer(run: Run): Iterable<string> {
  const { players, survivors, entities } = run
  for (const [id, story] of entities) {
    const { creator, keepForMs, persistent, wasContested, despawned } = story
    if (keepForMs === undefined || wasContested || despawned) continue
    const nodes = players.filter(({ room }) => room.playerId === creator.room.playerId)
    const owner = survivors.find(({ room }) => room.owned.has(id))
    if (owner && nodes.includes(owner)) continue
    // What a player starts with takes the place of one of its kind from another copy of the world.
    const mayBeReplaced = run.mayHaveForked && nodes.length > 1 && nodes.some((node) => node.startsWithThing)
    if (!owner && !persistent && mayBeReplaced) continue

    const isBack = nodes.some((node) => survivors.includes(node))
    const mayBeOver = !isBack || mayHaveRunOut(run, story, nodes)
    const isHeld = run.owes(story)
    if (nodes.length === 1 && isBack && !persistent)
      yield `${id} did not come back to ${creator.name}, which only slept`
    if (owner && !(persistent && mayBeOver))
      yield `${owner.name} owns ${id}, which was kept for ${creator.name}`
    if (!owner && isHeld && (persistent || !mayHaveRunOut(run, story, nodes)))
      yield `${id} was not kept for the player of ${creator.name}`
  }
}

/** Whether the arbiter can have found the player kicked, or away for the whole wait. */
function mayHaveRunOut(run: Run, story: EntityStory, all: Player[]): boolean {
  const { keepForMs = 0, ended } = story
  const endedAtMs = ended?.atMs ?? Infinity
  if (all.some(({ isUnwanted }) => isUnwanted)) return true
  // Without the server, neither can a node show that it is in the room, nor the arbiter learn of it.
  const hasLed = (node: Player): boolean => run.views.some(({ arbiter }) => arbiter === node.room.id)
  const outages = run.outages.filter(
    ({ node }) => !node || node === ended?.by || hasLed(node) || all.includes(node),
  )
  if (outages.some(({ fromMs, untilMs }) => fromMs <= endedAtMs && endedAtMs <= untilMs)) return true
  // The entry that ends a wait may become final only after a sleeper has woken.
  const isSilence = ({ node, fromMs, untilMs }: Outage): boolean =>
    node !== undefined && all.includes(node) && Math.min(untilMs, endedAtMs) - fromMs > keepForMs
  if (outages.some(isSilence)) return true
  // The arbiter need not have heard of a return that began and ended within an outage.
  const isUnknown = (node: Player): boolean =>
    node !== story.creator &&
    outages.some(({ fromMs, untilMs }) => fromMs - MARGIN_MS <= node.joinedAtMs && node.goneAtMs <= untilMs)
  const nodes = all
    .filter((node) => !isUnknown(node))
    .map((node) => ({ ...node, goneAtMs: Math.min(node.goneAtMs, node.dismissedAtMs) }))
  return nodes.some(({ goneAtMs }) => {
    const backAtMs = Math.min(
      endedAtMs,
      ...nodes.filter((node) => node.goneAtMs > goneAtMs).map((node) => node.joinedAtMs),
    )
    // The room misses a node from when it falls silent.
    const silences = outages.filter(({ untilMs }) => goneAtMs <= untilMs).map(({ fromMs }) => fromMs)
    return backAtMs - Math.min(goneAtMs, ...silences) > keepForMs - MARGIN_MS
  })
}
