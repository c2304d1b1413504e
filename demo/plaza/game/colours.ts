import type { Entity } from 'reckon-mesh'
import { colourFromId, NODE_COLOURS } from '../../common/colours.js'

/** Another node's fields may hold anything. */
export function colourOf({ fields, playerId }: Entity): string {
  return (typeof fields.colour === 'number' && NODE_COLOURS[fields.colour]) || colourFromId(playerId)
}

/** Of two characters in one colour, the later to join takes a free one. */
export function keepColourApart(own: Entity, others: readonly Entity[]): void {
  const isEarlier = ({ fields, id }: Entity): boolean =>
    fields.joinedMs === own.fields.joinedMs
      ? id < own.id
      : Number(fields.joinedMs) < Number(own.fields.joinedMs)
  if (!others.some((other) => other.fields.colour === own.fields.colour && isEarlier(other))) return
  const taken = new Set(others.map(({ fields }) => fields.colour))
  own.setFields({ colour: NODE_COLOURS.findIndex((_, index) => !taken.has(index)) })
}
