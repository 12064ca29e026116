-- usage: lua mixed.lua SEED ROUNDS. Tables, strings, closures and arithmetic on generated data.
math.randomseed(tonumber(arg[1]))

local function tree(depth)
	if depth == 0 or math.random(12) == 1 then return {} end
	return { tree(depth - 1), tree(depth - 1) }
end

local function size(node)
	return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end

local function words(count)
	local list, seen, distinct = {}, {}, 0
	for i = 1, count do
		list[i] = string.char(math.random(97, 122)):rep(math.random(4)) .. math.random(300)
	end
	table.sort(list, function(a, b) return a < b end)
	for word in table.concat(list, " "):gmatch("%a+%d") do
		if not seen[word] then distinct = distinct + 1 end
		seen[word] = (seen[word] or 0) + 1
	end
	return distinct
end

local function primes(limit)
	local crossed, count = {}, 0
	for i = 2, limit do
		if not crossed[i] then
			count = count + 1
			for multiple = i * i, limit, i do crossed[multiple] = true end
		end
	end
	return count
end

local Point = {}
Point.__index = Point
function Point:step(dt)
	self.x, self.speed = self.x + self.speed * dt, self.speed - self.x * dt
end

local total = 0
for _ = 1, tonumber(arg[2]) do
	local point = setmetatable({ x = math.random(), speed = 0 }, Point)
	for _ = 1, math.random(10000, 30000) do point:step(0.01) end
	total = total + size(tree(12)) + words(math.random(1000, 3000)) + primes(math.random(9000, 30000))
end
print(total)
