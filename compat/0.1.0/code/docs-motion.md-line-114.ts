import { angularVelocityFromEulerRates, type Entity, eulerFromOrientation, orientationFromEuler } from 'reckon-mesh'
declare const plane: Entity

const angles = { yaw: 1.2, pitch: 0.1, roll: -0.4 } // radians
plane.move({
  position: { x: 0, y: 500, z: 0 },
  orientation: orientationFromEuler(angles),
  angularVelocity: angularVelocityFromEulerRates(angles, { yaw: 0.2, pitch: 0, roll: 0 }),
})
console.log(eulerFromOrientation(plane.orientation).yaw)
