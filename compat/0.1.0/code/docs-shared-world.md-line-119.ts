import { joinRoom } from 'reckon-mesh'

await joinRoom({
  hitRule: (hit, { objection, poseAt }) => {
    const isUnderground = (poseAt(hit.targetId, hit.atMs)?.position.y ?? 0) < 0
    return objection ?? (isUnderground ? 'the target was in the bunker' : undefined)
  },
})
