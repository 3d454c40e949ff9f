<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE hsreplay SYSTEM "https://hearthsim.info/hsreplay/dtd/hsreplay-1.7.dtd">
<HSReplay build="20970" version="1.7">
  <Game id="1" ts="2024-03-09T18:30:00+01:00">
    <GameEntity id="1">
      <Tag tag="202" value="1"/>
    </GameEntity>
    <Player id="2" playerID="1" name="Player1">
      <Tag tag="202" value="2"/>
      <Deck>
        <Card id="CS2_029" count="2"/>
        <Card id="CS2_182"/>
      </Deck>
    </Player>
    <Player id="3" playerID="2" name="Player2">
      <Tag tag="202" value="2"/>
    </Player>
    <FullEntity id="4" cardID="CS2_029">
      <Tag tag="49" value="3"/>
    </FullEntity>
    <TagChange entity="1" tag="20" value="1"/>
    <Block entity="4" type="7" target="3" ts="2024-03-09T18:31:12.500000+01:00">
      <TagChange entity="4" tag="49" value="1"/>
      <SubSpell spellPrefabGuid="Fireball" source="4" targetCount="1" ts="2024-03-09T18:31:13+01:00">
        <SubSpellTarget index="0" entity="3"/>
        <TagChange entity="3" tag="44" value="6"/>
      </SubSpell>
      <TagChange entity="4" tag="49" value="4"/>
    </Block>
  </Game>
</HSReplay>
