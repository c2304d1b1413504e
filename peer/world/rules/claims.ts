import { type Act, type ClaimRecord, idOf } from '../../../protocol/world.js'

/** What a key's claim becomes, or false if the act is refused. Prediction runs this too. */
export function nextClaim(old: ClaimRecord | undefined, act: Act): ClaimRecord | undefined | false {
  const { operation, from, player, atMs } = act
  if (operation.op === 'claim') {
    // A replay has no entries in between that would have ended the last claim.
    if (old && !(old.untilMs !== undefined && old.untilMs <= atMs)) return false
    const { lifeMs, lapses } = operation
    const untilMs = lifeMs === undefined ? undefined : Math.ceil(atMs + lifeMs)
    return { from, player, grant: idOf(act), untilMs, lapses }
  }
  if (operation.op !== 'free' || !old) return false
  return (old.player ?? old.from) === (player ?? from) || old.grant === operation.grant ? undefined : false
}
