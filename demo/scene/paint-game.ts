import type { Entity } from 'reckon-mesh'
import { Euler, Quaternion, Vector3 } from 'three'
import { BOLT_KIND } from '../game/bolts.js'
import { BOXES, type Item } from '../game/boxes.js'
import { FLASH_MS, type Flash } from '../game/happenings.js'
import { playersOf } from '../game/players.js'
import { launcherOf } from '../game/shells.js'
import { STRIKE_WARNING_MS, strikeCalledBy } from '../game/strikes.js'
import { PAD, PAD_RADIUS_M, VAULT_RADIUS_M } from '../game/vault.js'
import type { DemoNode } from '../node/node.js'
import type { Painter } from './painter.js'

const VAULT_COLOUR = '#8fa9d1'
const DANGER_COLOUR = '#ff6b61'
const ITEM_COLOURS: Record<Item, string> = { shell: '#c3d2e8', strike: DANGER_COLOUR }
const FLOOR_CENTRE = { x: 0, y: 0, z: 0 }

export function paintGame(painter: Painter, node: DemoNode): void {
  const nowMs = node.room.now()
  paintBoxes(painter, node, nowMs)
  paintVault(painter, node)
  paintStrikeWarnings(painter, node, nowMs)
  for (const flash of node.happenings.flashes) paintFlash(painter, flash, nowMs)
}

export function paintProjectile(painter: Painter, { room, roster }: DemoNode, projectile: Entity): void {
  if (room.isSpent(projectile)) return
  const { position, velocity } = projectile
  if (projectile.kind === BOLT_KIND) {
    const tail = new Vector3().copy(position).addScaledVector(new Vector3().copy(velocity), -0.05)
    painter.strokes.line(tail, position, {
      colour: roster.colourOf(projectile.playerId),
      widthPx: 6,
      opacity: 0.6,
    })
    painter.strokes.line(tail, position, { colour: '#ffffff', widthPx: 2 })
  } else {
    // The ring wears the owner's colour, so that a hand-over can be seen.
    painter.gems.add(position, roster.colourOf(launcherOf(projectile)), { x: 0.55, y: 0.35, z: 0.55 })
    painter.strokes.circle(position, 0.75, 'flat', {
      colour: roster.colourOf(projectile.playerId),
      widthPx: 3,
    })
  }
}

function paintBoxes(painter: Painter, { room }: DemoNode, nowMs: number): void {
  const spin = new Quaternion().setFromEuler(new Euler(0.6, (nowMs / 900) % (2 * Math.PI), 0.6, 'YXZ'))
  for (const { key, position, item } of BOXES) {
    const colour = ITEM_COLOURS[item]
    painter.strokes.circle({ ...position, y: 0 }, 1.1, 'flat', { colour, widthPx: 1.5, opacity: 0.3 })
    if (!room.isTaken(key)) painter.cubes.add(position, colour, 0.85, spin)
  }
}

function paintVault(painter: Painter, { game }: DemoNode): void {
  const { heightM, open } = game.vault
  const pen = { colour: VAULT_COLOUR, widthPx: 2, opacity: 0.7 }
  painter.walls.add(FLOOR_CENTRE, VAULT_COLOUR, { x: VAULT_RADIUS_M, y: heightM, z: VAULT_RADIUS_M })
  painter.strokes.circle({ ...FLOOR_CENTRE, y: heightM }, VAULT_RADIUS_M, 'flat', pen)

  const pad = { ...PAD, y: 0 }
  const wire = { ...pen, opacity: open ? 0.7 : 0.18 }
  painter.strokes.circle(pad, PAD_RADIUS_M, 'flat', pen)
  painter.spots.add(pad, VAULT_COLOUR, PAD_RADIUS_M * (open ? 1 : 0.6))
  painter.strokes.circle(FLOOR_CENTRE, VAULT_RADIUS_M, 'flat', wire)
  painter.strokes.line({ ...pad, z: PAD.z - PAD_RADIUS_M }, { ...FLOOR_CENTRE, z: VAULT_RADIUS_M }, wire)
}

function paintStrikeWarnings(painter: Painter, { roster }: DemoNode, nowMs: number): void {
  for (const caller of playersOf(roster)) {
    const strike = strikeCalledBy(caller)
    const target = strike && roster.craftOf(strike.target)
    if (!strike || !target) continue
    const shareLeft = (strike.atMs - nowMs) / STRIKE_WARNING_MS
    if (shareLeft < 0 || shareLeft > 1) continue
    const under = { ...target.position, y: 0 }
    painter.strokes.circle(under, 1.2, 'flat', { colour: DANGER_COLOUR, widthPx: 2 })
    painter.strokes.circle(under, 1.2 + 4 * shareLeft, 'flat', { colour: DANGER_COLOUR, widthPx: 3 })
  }
}

function paintFlash(painter: Painter, { kind, position, atMs }: Flash, nowMs: number): void {
  const age = Math.min((nowMs - atMs) / FLASH_MS, 1)
  const pen = { colour: kind === 'pickup' ? ITEM_COLOURS.shell : DANGER_COLOUR, widthPx: 4, opacity: 1 - age }
  painter.strokes.circle(position, 0.6 + 2 * Math.sqrt(age), 'flat', pen)
  if (kind === 'strike') painter.strokes.line(position, { ...position, y: 14 }, { ...pen, widthPx: 12 })
}
