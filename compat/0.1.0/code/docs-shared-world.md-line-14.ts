import type { Room } from 'reckon-mesh'
declare const room: Room
declare const medkit: { visible: boolean }

room.on('claim', ({ key, taken }) => {
  if (key === 'medkit') medkit.visible = !taken // hides at once on the node that touched it
})
if (await room.claim('medkit', { releaseAfterMs: 10_000 })) console.log('mine, and back in 10 s')
