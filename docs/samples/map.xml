<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE game SYSTEM "game.dtd">
<game>
    <info name="Two Shores" version="1.0"/>
    <map>
        <!-- Land -->
        <territory name="Northland"/> <!-- the capital -->
        <territory name="Southland"/>
        <!-- Sea -->
        <territory name='The Strait' water='true'/>

        <!-- Every route crosses the water. -->
        <connection t1="Northland" t2="The Strait"/>
        <connection t1="Southland" t2="The Strait"/>
    </map>
    <resourceList>
        <resource name="PUs"/>
    </resourceList>
    <playerList>
        <player name="Reds"/>
        <player name="Blues" optional="true"/>
    </playerList>
    <unitList>
        <unit name="infantry"/>
    </unitList>
    <gamePlay>
        <delegate name="move" javaClass="games.strategy.triplea.delegate.MoveDelegate"/>
        <sequence>
            <step name="redMove" delegate="move" player="Reds"/>
            <step name="blueMove" delegate="move" player="Blues"/>
        </sequence>
    </gamePlay>
    <production>
        <productionRule name="buyInfantry">
            <cost resource="PUs" quantity="3" />
            <result resourceOrUnit="infantry" quantity="1" />
        </productionRule>
        <productionFrontier name="production">
            <frontierRules name="buyInfantry"/>
        </productionFrontier>
        <playerProduction player="Reds" frontier="production"/>
        <playerProduction player="Blues" frontier="production"/>
    </production>
    <attachmentList>
        <attachment name="territoryAttachment" attachTo="Northland" javaClass="TerritoryAttachment" type="territory">
            <option name="capital" value="Reds"/>
        </attachment>
        <attachment name="unitAttachment" attachTo="infantry" javaClass="UnitAttachment" type="unitType">
            <option name="attack" value="1"/>
        </attachment>
    </attachmentList>
    <initialize>
        <ownerInitialize>
            <territoryOwner territory="Northland" owner="Reds"/>
            <territoryOwner territory="Southland" owner="Blues"/>
        </ownerInitialize>
    </initialize>
    <propertyList>
        <property name="notes">
            <value><![CDATA[<b>Two Shores</b> is a small map
for trying things out.]]></value>
        </property>
    </propertyList>
</game>
