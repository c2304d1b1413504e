import { type Body, decodeBody } from '../../protocol/body.js'
import { MalformedError } from '../../protocol/malformed.js'
import type { Link } from './membership/link.js'
import { FIRST_OPTIONAL_TOPIC, type Service, Topic } from './service.js'

/** The services on one node's mesh, in the order in which they are told and polled. */
export class Services {
  /** Replaced and never changed, since a service may come or go while the others are being told. */
  all: readonly Service[] = []

  of(topic: number): Service | undefined {
    return this.all.find((service) => service.topic === topic)
  }

  tell(tell: (service: Service) => void): void {
    for (const service of this.all) tell(service)
  }

  /** Returns the local time that the first of them next needs. */
  poll(localMs: number): number {
    let nextMs = Infinity
    for (const service of this.all) nextMs = Math.min(nextMs, service.poll?.(localMs) ?? Infinity)
    return nextMs
  }

  deliver(link: Link, topic: number, body: Body): void {
    const { counts } = link.meter
    if (topic === Topic.telemetry) counts.receivedTelemetryBytes += link.wireBytesAlone(body)
    try {
      const service = this.of(topic)
      if (!service && topic < FIRST_OPTIONAL_TOPIC) throw new MalformedError(`topic ${topic} is unknown`)
      service?.onMessage?.(link.id, decodeBody(body))
    } catch (error) {
      // Caught here, so that the messages behind this one are still delivered.
      if (!(error instanceof MalformedError)) throw error
      counts.droppedMessages += 1
    }
  }
}
