import type { Server } from 'node:http'
import { attachSignaling } from 'reckon-mesh/signaling'
import { defineConfig } from 'vite'

export default defineConfig({
  plugins: [
    {
      name: 'signaling',
      configureServer({ httpServer }) {
        attachSignaling(httpServer as Server)
      },
    },
  ],
})
