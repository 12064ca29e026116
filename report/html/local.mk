libreport_a_SOURCES += \
	report/html/files_json.c \
	report/html/html.c \
	report/html/html.h \
	report/html/json.c \
	report/html/json.h \
	report/html/page.c \
	report/html/page.h \
	report/html/page_json.c \
	report/html/side_json.c

page_assets = \
	report/html/page.html \
	report/html/scripts/compare.js \
	report/html/scripts/data.js \
	report/html/scripts/detail.js \
	report/html/scripts/dom.js \
	report/html/scripts/filters.js \
	report/html/scripts/flame.js \
	report/html/scripts/flame-canvas.js \
	report/html/scripts/flame-tree.js \
	report/html/scripts/format.js \
	report/html/scripts/keys.js \
	report/html/scripts/links.js \
	report/html/scripts/lists.js \
	report/html/scripts/locks.js \
	report/html/scripts/main.js \
	report/html/scripts/model.js \
	report/html/scripts/overview.js \
	report/html/scripts/paths.js \
	report/html/scripts/route.js \
	report/html/scripts/source.js \
	report/html/scripts/syntax.js \
	report/html/scripts/table.js \
	report/html/scripts/timeline.js \
	report/html/scripts/tree.js \
	report/html/styles/figures.css \
	report/html/styles/layout.css \
	report/html/styles/theme.css

# The compiler's own dependency list misses what the assembler includes.
report/html/html.$(OBJEXT): $(page_assets)

EXTRA_DIST += \
	$(page_assets) \
	report/html/eslint.config.mjs \
	report/html/package-lock.json \
	report/html/package.json \
	report/html/tests/drive.cjs \
	report/html/tests/scenarios.cjs \
	report/html/tsconfig.json
