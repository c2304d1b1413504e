import type { Entity, Room } from 'reckon-mesh'
declare const room: Room, player: Entity
declare const show: (entity: Entity) => void, hide: (entity: Entity) => void

room.configure({ visibility: { viewpoint: player.position, radius: 60 } })

room.on('spawn', show) // created within the radius, or there when this node joined
room.on('enter', show) // came within it
room.on('exit', hide) // left it
room.on('despawn', hide) // ceased to exist
