import type { Entity, Parent } from 'reckon-mesh'
import type { Voice } from 'reckon-mesh/voice'
import { Mesh, MeshBasicMaterial, type Object3D, RingGeometry, type Scene } from 'three'
import { createStage } from '../../common/stage.js'
import { type Label, Labels } from '../../scene/labels.js'
import { colourOf } from '../game/colours.js'
import type { Plaza } from '../game/plaza.js'
import { Bird } from './bird.js'
import { BirdAnimation } from './bird-animation.js'
import { CrateModel } from './crate-model.js'
import { lightByDay } from './daylight.js'
import { FollowCamera } from './follow-camera.js'
import { createGround } from './ground.js'
import { PALETTE } from './model.js'
import { CartModel, createDoor, createLift } from './props.js'
import { createScenery } from './scenery.js'
import { Spray } from './spray.js'
import { hearBirds } from './voices.js'

/** A step that is older than this is late, and is not carried further. */
const LONGEST_STEP_MS = 35
/** Keeps the name of a bird that is out of view clear of the status line and the keys. */
const LABEL_MARGIN_PX = 54

/** Draws the plaza on every frame. Without WebGL the stage says so, and the game runs on. */
export function showPlaza(container: HTMLElement, plaza: Plaza, voice: Voice): void {
  hearBirds(plaza, voice)
  const stage = createStage(container, 'A plaza with a fountain, a cart, crates and a bird for each node')
  if (!stage) return
  const { room, world, character } = plaza
  const birds = new Map<Entity, BirdAnimation>()
  const crates = new Map(world.crates.map((crate) => [crate, new CrateModel()]))
  const [cart, lift, door, spray] = [new CartModel(), createLift(), createDoor(), new Spray()]
  const marker = createMarker()
  const camera = new FollowCamera(stage.camera)
  const labels = new Labels(stage.canvas, stage.camera, LABEL_MARGIN_PX)
  lightByDay(stage)
  stage.scene.add(createGround(), createScenery(), cart, lift, door, spray, marker, ...crates.values())

  let lastMs = 0
  stage.onFrame((timeMs) => {
    const dtS = Math.min((timeMs - lastMs) / 1000, 1)
    lastMs = timeMs
    plaza.beginFrame(timeMs)
    const sinceStepS = Math.min(timeMs - plaza.steppedAtMs, LONGEST_STEP_MS) / 1000

    place(lift, world.lift.object, sinceStepS)
    place(door, world.door.object, sinceStepS)
    place(cart, world.cart.entity, sinceStepS)
    cart.update(world.cart.entity, dtS)
    matchBirds(birds, [character.entity, ...world.others], stage.scene)
    for (const [entity, animation] of birds) {
      place(animation.bird, entity, sinceStepS)
      animation.update(entity, dtS)
    }
    for (const [{ entity, carrier }, model] of crates) {
      place(model, entity, sinceStepS)
      model.update(entity, carrier, carrier && birds.get(carrier)?.bird, dtS)
    }
    spray.update(room.toRoomTime(timeMs))
    markAction(marker, plaza)

    const own = birds.get(character.entity)?.bird
    if (own) camera.update(own.position, character.seat !== undefined, dtS)
    stage.camera.updateMatrixWorld()
    // Of two labels that overlap the first keeps its place, and that should be the visitor's own.
    const ownFirst = [...birds].sort(([a], [b]) => Number(b.isMine) - Number(a.isMine))
    labels.show(ownFirst.map(([entity, { bird }]) => labelOf(entity, bird, voice)))
  })
}

/**
 * Frames fall between the game's steps. So what this node moves is carried on to the frame's time, and with it
 * whatever rides on that.
 */
function place(model: Object3D, thing: Parent | undefined, sinceStepS: number): void {
  model.visible = thing !== undefined && !('present' in thing && !thing.present)
  if (!thing) return
  model.position.copy(thing.position)
  const { x, y, z, w } = thing.orientation
  model.quaternion.set(x, y, z, w)
  let root = thing
  while ('parent' in root && root.parent) root = root.parent
  if ('isMine' in root && root.isMine) model.position.addScaledVector(root.velocity, sinceStepS)
}

/** Keeps one bird for each character, in its present colour. */
function matchBirds(birds: Map<Entity, BirdAnimation>, characters: readonly Entity[], scene: Scene): void {
  for (const [entity, { bird }] of birds) {
    if (characters.includes(entity) && bird.colour === colourOf(entity)) continue
    bird.dispose()
    birds.delete(entity)
  }
  for (const entity of characters.filter((each) => !birds.has(each))) {
    const bird = new Bird(colourOf(entity))
    birds.set(entity, new BirdAnimation(bird))
    scene.add(bird)
  }
}

function labelOf(
  { isMine, fields, ownerId, channels }: Entity,
  { position, colour }: Bird,
  voice: Voice,
): Label {
  const text = isMine ? 'You' : String(fields.name ?? 'Somebody')
  const y = position.y + (channels.gesture === 'carry' ? 2.4 : 1.55)
  const speaking = isMine ? voice.speaking : voice.peers.get(ownerId)?.speaking
  return { text, colour, speaking, position: { ...position, y }, liftPx: 14, pinned: !isMine, stacks: true }
}

function createMarker(): Mesh {
  const shape = new RingGeometry(0.93, 1, 48).rotateX(-Math.PI / 2)
  return new Mesh(shape, new MeshBasicMaterial({ color: PALETTE.teal }))
}

/** Rings the thing that the prompt speaks of. */
function markAction(marker: Mesh, plaza: Plaza): void {
  const action = plaza.isOnAutopilot ? undefined : plaza.actions[0]
  marker.visible = action?.place !== undefined
  if (!action?.place) return
  marker.position.copy(action.place).y += 0.05
  marker.scale.setScalar(action.name === 'pick up' ? 0.8 : 2.1)
}
