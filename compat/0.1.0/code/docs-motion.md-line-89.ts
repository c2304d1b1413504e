import type { Entity, Vec3 } from 'reckon-mesh'
declare const player: Entity, position: Vec3, velocity: Vec3, tookOff: boolean, landed: boolean

player.move({ position, velocity, key: tookOff || landed })
