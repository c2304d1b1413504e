// The nodes against the model: what any user was told has happened is in the world at the end, exactly once.
import { isSceneObject } from '../../../peer/entities/context.js'
import { distance } from '../../../peer/motion/vector.js'
import type { Player, Run } from '../run.js'

/** What rounding leaves of a pose at rest. */
const MAX_GAP_M = 0.01

export function* transactionsKept(run: Run): Iterable<string> {
  for (const { name, room, states } of run.survivors) {
    if (!states) continue
    const order = states.order.value
    for (const [id, fact] of run.transactions) {
      const wentWithItsClaim = run.losses.some(({ key }) => key === run.loot.get(id))
      if (run.owes(fact) && !order.includes(id) && !wentWithItsClaim) yield `${name} lacks transaction ${id}`
    }
    for (const key of new Set(run.loot.values())) {
      const count = order.filter((id) => run.loot.get(id) === key).length
      if (count !== Number(room.holderOf(key) !== undefined))
        yield `${name} has the loot of ${key} ${count} times`
    }
  }
}

export function* patchesKept(run: Run): Iterable<string> {
  for (const { name, room } of run.survivors) {
    const data = Object(room.objects.get('board')?.data)
    for (const [key, fact] of run.patches) if (run.owes(fact) && !data[key]) yield `${name} lacks ${key}`
  }
}

/** A persistent entity lasts until it is despawned, and a crate is where its latest owner put it. */
export function* entitiesKept(run: Run): Iterable<string> {
  for (const [id, story] of run.entities) {
    const entity = run.survivors.map(({ room }) => room.owned.get(id)).find(Boolean)
    if (!entity && story.persistent && !story.despawned && run.owes(story) && !isSceneObject(id))
      yield `${id} of ${story.creator.name} was lost`
    const last = story.places.toSorted((a, b) => a.epoch - b.epoch).at(-1)
    if (!entity || !last) continue
    // The last may have been lost with its node, and so may each before it.
    const surest = story.places
      .filter(({ by }) => run.stillSpeaksOf(id, by))
      .toSorted((a, b) => a.epoch - b.epoch)
      .at(-1)
    const possible = story.places.filter(
      (place) =>
        place === surest || (!run.stillSpeaksOf(id, place.by) && place.epoch >= (surest?.epoch ?? 0)),
    )
    if (!possible.some(({ position }) => distance(position, entity.position) <= MAX_GAP_M))
      yield `${id} is at ${JSON.stringify(entity.position)}, and ${last.by.name} put it at ${JSON.stringify(last.position)}`
  }
}

/** No hit is handled twice, and one that was confirmed has done its damage. */
export function* hitsLand(run: Run): Iterable<string> {
  for (const [number, hit] of run.hits) {
    const target = run.survivors.map(({ room }) => room.owned.get(hit.targetId)).find(Boolean)
    const times = Number(target?.fields[`hit ${number}`] ?? 0)
    if (times > 1) yield `hit ${number} was handled ${times} times`
    // A stand-in's scene object is not the world's, and gives way with all that was done to it.
    const mayBeAnother = run.mayHaveForked && isSceneObject(hit.targetId)
    const isOwed =
      hit.isConfirmed &&
      !mayBeAnother &&
      (run.owes(hit) || (!run.mayHaveForked && run.entities.get(hit.targetId)?.persistent))
    if (target && times === 0 && isOwed)
      yield `hit ${number} on ${hit.targetId} was confirmed, and did no damage`
  }
}

/** A reset needs a cause, or it would excuse anything. */
export function* noNeedlessReset(run: Run): Iterable<string> {
  // A save has the requests that were open when its node left, and the room may have granted those keys to others since.
  const hasLostFromSave = ({ bringsSave, resets }: Player): boolean =>
    bringsSave && resets === 1 && run.losses.length > 0
  for (const { name, resets } of run.players.filter((player) => !hasLostFromSave(player)))
    if (resets > 0 && !run.mayHaveForked)
      yield `${name} was reset, though the room never went on without anybody`
  if (run.losses.some(({ what }) => what === 'unknown')) yield 'some entries could not be replayed'
}

/** The manual's recipe gives each player one avatar, through any reload, second tab or locked phone. */
export function* oneAvatar({ survivors }: Run): Iterable<string> {
  for (const { name, room, key } of survivors) {
    const { length } = [...room.owned.values()].filter(({ kind }) => kind === 'avatar')
    if (length !== Number(key !== undefined && room.role === 'player')) yield `${name} has ${length} avatars`
  }
}
