// Positions and orientations in JSON, held to the range that a PDU can carry.
import * as z from 'zod/mini'
import { MAX_COORDINATE_M } from './pdu.js'

const coordinate = z.number().check(z.minimum(-MAX_COORDINATE_M), z.maximum(MAX_COORDINATE_M))

export const vector = z.object({ x: coordinate, y: coordinate, z: coordinate })
export const quaternion = z.extend(vector, { w: coordinate })
