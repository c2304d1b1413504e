// reckon-mesh/three. It imports nothing of three.js, so it works with the user's own copy.
export { bindMixer, type ClipLike, type MixerLike } from './three/mixer.js'
export { type BindOptions, bindObject } from './three/object.js'
export { bindReplicas } from './three/replicas.js'
export type { Object3DLike } from './three/transform.js'
export { bindXrReplicas, bindXrRig, type XrParts, type XrRig } from './three/xr.js'
