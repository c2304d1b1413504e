import type { Vec3 } from '../protocol/geometry.js'

/** A place on the WGS 84 ellipsoid. */
export interface Geodetic {
  latitudeDeg: number
  longitudeDeg: number
  /** Above the ellipsoid, not above sea level. */
  heightM: number
}

export const RADIANS_PER_DEGREE = Math.PI / 180

const EQUATOR_RADIUS_M = 6_378_137
const FLATTENING = 1 / 298.257223563
const ECCENTRICITY_SQUARED = FLATTENING * (2 - FLATTENING)

/** Each round gains over two digits of latitude. */
const LATITUDE_ROUNDS = 6

function primeVerticalRadius(latitude: number): number {
  return EQUATOR_RADIUS_M / Math.sqrt(1 - ECCENTRICITY_SQUARED * Math.sin(latitude) ** 2)
}

/** The Earth-centred location of a place. */
export function locationFromGeodetic({ latitudeDeg, longitudeDeg, heightM }: Geodetic): Vec3 {
  const latitude = latitudeDeg * RADIANS_PER_DEGREE
  const longitude = longitudeDeg * RADIANS_PER_DEGREE
  const radius = primeVerticalRadius(latitude)
  const fromAxis = (radius + heightM) * Math.cos(latitude)
  return {
    x: fromAxis * Math.cos(longitude),
    y: fromAxis * Math.sin(longitude),
    z: (radius * (1 - ECCENTRICITY_SQUARED) + heightM) * Math.sin(latitude),
  }
}

/** The place at an Earth-centred location. */
export function geodeticFromLocation({ x, y, z }: Vec3): Geodetic {
  const fromAxis = Math.hypot(x, y)
  let latitude = Math.atan2(z, fromAxis * (1 - ECCENTRICITY_SQUARED))
  for (let round = 0; round < LATITUDE_ROUNDS; round++) {
    const lift = ECCENTRICITY_SQUARED * primeVerticalRadius(latitude) * Math.sin(latitude)
    latitude = Math.atan2(z + lift, fromAxis)
  }
  // This form of the height holds at the poles too.
  const surface = EQUATOR_RADIUS_M ** 2 / primeVerticalRadius(latitude)
  return {
    latitudeDeg: latitude / RADIANS_PER_DEGREE,
    longitudeDeg: Math.atan2(y, x) / RADIANS_PER_DEGREE,
    heightM: fromAxis * Math.cos(latitude) + z * Math.sin(latitude) - surface,
  }
}

/** Gives a function that measures places from `origin`, in metres along the level and the vertical there. */
export function eastNorthUp(
  origin: Geodetic,
): (place: Geodetic) => [east: number, north: number, up: number] {
  const centre = locationFromGeodetic(origin)
  const latitude = origin.latitudeDeg * RADIANS_PER_DEGREE
  const longitude = origin.longitudeDeg * RADIANS_PER_DEGREE
  return (place) => {
    const location = locationFromGeodetic(place)
    const [x, y, z] = [location.x - centre.x, location.y - centre.y, location.z - centre.z]
    const outward = x * Math.cos(longitude) + y * Math.sin(longitude)
    return [
      y * Math.cos(longitude) - x * Math.sin(longitude),
      z * Math.cos(latitude) - outward * Math.sin(latitude),
      z * Math.sin(latitude) + outward * Math.cos(latitude),
    ]
  }
}
