import type { Quat, Room, Vec3 } from 'reckon-mesh'
declare const room: Room, position: Vec3, orientation: Quat

const car = room.spawn({ kind: 'car', position, fields: { hp: 100 } })

room.onStep((dtS) => {
  position.x += 10 * dtS
  car.move({ position, orientation })
})

car.teleport({ position: { x: 0, y: 0, z: 0 } }) // no frame in between, on any node
car.despawn()
