import fc from 'fast-check'
import { Quaternion, Vector3 } from 'three'
import { expect, test } from 'vitest'
import { createEntityState, geodeticFromLocation, LocalFrame, locationFromGeodetic } from './index.js'

const near = (x, y, z, digits = 6) => ({
  x: expect.closeTo(x, digits),
  y: expect.closeTo(y, digits),
  z: expect.closeTo(z, digits),
})
const between = (min, max) => fc.double({ min, max, noNaN: true })
const vectors = (size) =>
  fc.record({ x: between(-size, size), y: between(-size, size), z: between(-size, size) })
const places = fc.record({
  latitudeDeg: between(-90, 90),
  longitudeDeg: between(-180, 180),
  heightM: between(-1e4, 4e7),
})
const quaternionOf = ({ x, y, z, w }) => new Quaternion(x, y, z, w)

// Where the equator meets the prime meridian, Earth's x is up, its y east and its z north.
const NULL_ISLAND = new LocalFrame({ latitudeDeg: 0, longitudeDeg: 0, heightM: 0 })
const HEADING_EAST = { psi: Math.PI / 2, theta: 0, phi: -Math.PI / 2 }

test('places lie on the WGS 84 ellipsoid', () => {
  const at = (latitudeDeg, longitudeDeg) => locationFromGeodetic({ latitudeDeg, longitudeDeg, heightM: 0 })
  expect(at(0, 90)).toEqual(near(0, 6_378_137, 0))
  expect(at(-90, 0)).toEqual(near(0, 0, -6_356_752.314, 3))
  expect(at(45, 0)).toEqual(near(4_517_590.879, 0, 4_487_348.409, 3))
})

test('a location gives back its place, from below the sea to geostationary orbit', () => {
  fc.assert(
    fc.property(places, (place) => {
      const { x, y, z } = locationFromGeodetic(place)
      expect(locationFromGeodetic(geodeticFromLocation({ x, y, z }))).toEqual(near(x, y, z, 4))
    }),
    { seed: 1 },
  )
})

test('x is east, y is up and z is south, anywhere', () => {
  const origin = { latitudeDeg: -33.9, longitudeDeg: 151.2, heightM: 20 }
  const positionOf = (change) => {
    const location = locationFromGeodetic({ ...origin, ...change })
    return new LocalFrame(origin).toLocal(createEntityState({ location })).position
  }
  expect(positionOf({ heightM: 120 })).toEqual(near(0, 100, 0))
  expect(positionOf({ latitudeDeg: -33.899 })).toEqual(near(0, 0, -110.9, 1))
  expect(positionOf({ longitudeDeg: 151.201 })).toEqual(near(92.5, 0, 0, 1))
})

test('a vehicle that heads east and turns right has its nose along x and spins about −y', () => {
  const pdu = {
    orientation: HEADING_EAST,
    velocity: { x: 0, y: 20, z: 0 },
    angularVelocity: { x: 0, y: 0, z: 0.5 },
  }
  const motion = NULL_ISLAND.toLocal(createEntityState(pdu))
  expect(new Vector3(0, 0, -1).applyQuaternion(quaternionOf(motion.orientation))).toMatchObject(near(1, 0, 0))
  expect(new Vector3(0, 1, 0).applyQuaternion(quaternionOf(motion.orientation))).toMatchObject(near(0, 1, 0))
  expect(motion.velocity).toEqual(near(20, 0, 0))
  expect(motion.angularVelocity).toEqual(near(0, -0.5, 0))
})

test('in body axes a steady turn has no acceleration, and locally it has the centripetal one', () => {
  const pdu = { algorithm: 8, orientation: HEADING_EAST, velocity: { x: 20, y: 0, z: 0 } }
  const motion = NULL_ISLAND.toLocal(createEntityState({ ...pdu, angularVelocity: { x: 0, y: 0, z: 0.5 } }))
  expect(motion.velocity).toEqual(near(20, 0, 0))
  expect(motion.acceleration).toEqual(near(0, 0, 10))
})

test('motion survives the way to DIS and back under every algorithm', () => {
  const motions = fc.record({
    position: vectors(1e5),
    velocity: vectors(300),
    acceleration: vectors(50),
    angularVelocity: vectors(3),
    orientation: vectors(3).map(({ x, y, z }) => new Quaternion(x, y, z, 1).normalize()),
  })
  fc.assert(
    fc.property(places, motions, fc.integer({ min: 1, max: 9 }), (place, motion, algorithm) => {
      const frame = new LocalFrame(place)
      const back = frame.toLocal(frame.toDis(motion, algorithm))
      for (const name of ['position', 'velocity', 'acceleration', 'angularVelocity']) {
        expect(back[name]).toEqual(near(motion[name].x, motion[name].y, motion[name].z, 3))
      }
      expect(quaternionOf(back.orientation).angleTo(motion.orientation)).toBeLessThan(1e-6)
    }),
    { seed: 1 },
  )
})

test('an origin that is not on Earth is refused', () => {
  expect(() => new LocalFrame({ latitudeDeg: 121, longitudeDeg: 36, heightM: 0 })).toThrow(
    'origin.latitudeDeg must be a number from -90 to 90, got 121',
  )
})
