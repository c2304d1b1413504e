import type { Room } from 'reckon-mesh'
declare const room: Room

const ball = room.declare('ball', { position: { x: 0, y: 1, z: 0 } }) // on every node; it exists once
if (await room.requestOwnership(ball, { lock: true })) {
  ball.move({ position: { x: 0, y: 2, z: 0 } })
  await room.lockOwnership(ball, false)
}
