import type { Entity, Room } from 'reckon-mesh'
declare const room: Room
declare const enemy: Entity
declare function showSparks(): { takeBack(): void }

const shell = room.fire({ position: { x: 0, y: 1, z: 0 }, velocity: { x: 30, y: 0, z: 0 }, lifeMs: 3000 })

// When your own collision test finds that they touch:
const sparks = showSparks()
const verdict = await room.hit(enemy, { projectile: shell, data: 10 })
if (!verdict.confirmed) sparks.takeBack() // verdict.reason says why

room.on('hit', ({ target, data }) => {
  if (target?.isMine) target.setFields({ hp: Number(target.fields.hp) - Number(data) })
})
