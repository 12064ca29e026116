libreport_a_SOURCES += \
	report/formats/html/comparison_json.c \
	report/formats/html/comparison_terms.c \
	report/formats/html/files_json.c \
	report/formats/html/html.c \
	report/formats/html/measured_json.c \
	report/formats/html/page.c \
	report/formats/html/page_json.c \
	report/formats/html/side_json.c \
	report/formats/html/times_json.c

page_assets = \
	report/formats/html/page.html \
	report/formats/html/scripts/changes.js \
	report/formats/html/scripts/compare-command.js \
	report/formats/html/scripts/compare.js \
	report/formats/html/scripts/compared.js \
	report/formats/html/scripts/controls.js \
	report/formats/html/scripts/data.js \
	report/formats/html/scripts/detail.js \
	report/formats/html/scripts/dom.js \
	report/formats/html/scripts/facts.js \
	report/formats/html/scripts/filter.js \
	report/formats/html/scripts/flame-canvas.js \
	report/formats/html/scripts/flame-tree.js \
	report/formats/html/scripts/flame.js \
	report/formats/html/scripts/format.js \
	report/formats/html/scripts/keys.js \
	report/formats/html/scripts/links.js \
	report/formats/html/scripts/lists.js \
	report/formats/html/scripts/locks.js \
	report/formats/html/scripts/main.js \
	report/formats/html/scripts/measured.js \
	report/formats/html/scripts/model.js \
	report/formats/html/scripts/names.js \
	report/formats/html/scripts/overview.js \
	report/formats/html/scripts/paths.js \
	report/formats/html/scripts/place.js \
	report/formats/html/scripts/route.js \
	report/formats/html/scripts/search.js \
	report/formats/html/scripts/source.js \
	report/formats/html/scripts/syntax.js \
	report/formats/html/scripts/table.js \
	report/formats/html/scripts/theme.js \
	report/formats/html/scripts/threads.js \
	report/formats/html/scripts/timeline-bins.js \
	report/formats/html/scripts/timeline-range.js \
	report/formats/html/scripts/timeline.js \
	report/formats/html/scripts/times.js \
	report/formats/html/scripts/tree.js \
	report/formats/html/styles/figures.css \
	report/formats/html/styles/layout.css \
	report/formats/html/styles/phone.css \
	report/formats/html/styles/theme.css \
	report/formats/html/styles/timeline.css

# The compiler's own dependency list misses what the assembler includes.
report/formats/html/html.$(OBJEXT): $(page_assets)

EXTRA_DIST += \
	$(page_assets) \
	report/formats/html/eslint.config.mjs \
	report/formats/html/package-lock.json \
	report/formats/html/package.json \
	report/formats/html/tests/agreement.cjs \
	report/formats/html/tests/bench.cjs \
	report/formats/html/tests/browser.cjs \
	report/formats/html/tests/comparing.cjs \
	report/formats/html/tests/drive.cjs \
	report/formats/html/tests/reader.cjs \
	report/formats/html/tests/scenarios.cjs \
	report/formats/html/tsconfig.json
