import { defineConfig } from 'vite'

/** The browser library with its dependencies as one module, for a page with no bundler. */
export default defineConfig({
  build: {
    lib: { entry: 'dist/peer/standalone.js', formats: ['es'], fileName: 'reckon-mesh' },
    emptyOutDir: false,
    license: { fileName: 'reckon-mesh.licenses.md' },
    rolldownOptions: { output: { minify: true } },
  },
})
