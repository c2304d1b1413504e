import { isUnheard, type Run } from '../run.js'

/** If one node in the room was told of a loss, so was every other that was there at the time. */
export function* toldOfLoss(run: Run): Iterable<string> {
  const eras = [...run.byEra(run.survivors).values()]
  const names = eras.map((players) => players.map(({ name }) => name).join(', '))
  if (eras.length > 1) yield `these were not told of the same losses: ${names.join('; ')}`
}

/** A reset needs a cause, or it would excuse anything. A goodbye that the server heard is none. */
export function* noNeedlessReset({ players, views, hadServerTrouble }: Run): Iterable<string> {
  const hasSaidGoodbye = (id: string): boolean =>
    !hadServerTrouble &&
    players.some((player) => player.room.id === id && player.state === 'left' && !isUnheard(player))
  const wasFoundedTwice = new Set(views.map(({ incarnation }) => incarnation)).size > 1
  const lostNodes = views.flatMap(({ gaps = [] }) => gaps.flatMap(({ nodes }) => nodes))
  if (wasFoundedTwice || !lostNodes.every(hasSaidGoodbye)) return
  for (const { name, resets } of players)
    if (resets > 0) yield `${name} was reset, though nothing can have been lost`
}
